"""The web page: static files that use our own API, and the routes that serve them."""
