"""Tables and columns that nothing has read, directly or downstream."""
