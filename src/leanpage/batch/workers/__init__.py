"""The processes and actors that read pages, and what passes between them and the run."""
