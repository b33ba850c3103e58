"""A pipeline's own tasks: their shape, their order and their files."""
