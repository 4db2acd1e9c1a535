"""What runs a model: the embedded engine, and the client for servers."""
