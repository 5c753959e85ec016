"""A small web page for a phone: reading by a link, acting once paired."""
