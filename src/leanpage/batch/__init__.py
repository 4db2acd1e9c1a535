"""Many files: finding them, naming their outputs, and writing those safely."""
