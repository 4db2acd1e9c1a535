"""`leanpage serve`: one converter behind HTTP."""
