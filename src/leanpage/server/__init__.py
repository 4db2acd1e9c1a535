"""`leanpage serve`: the pipeline behind HTTP."""
