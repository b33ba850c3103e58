"""Pipeline files as the UI opens, plans and writes them."""
