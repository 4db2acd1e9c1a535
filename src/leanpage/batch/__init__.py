"""Many files: finding them, and writing their outputs so that a run can go on."""
