"""The web page: static files that use our own API, and the routes that serve them.

It is plain ES modules. Text enters the page as text nodes; a block's HTML is the one exception, and passes the list in
`markup.js`. The Content-Security-Policy allows no inline script or style, and no other parsing of a string as HTML.
"""
