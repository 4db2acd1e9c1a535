"""The routes. Each parses a request, calls the service and presents the result."""
