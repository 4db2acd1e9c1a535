"""Gives each block its role. A network judges a page by itself; tags and other pages then weigh in."""
