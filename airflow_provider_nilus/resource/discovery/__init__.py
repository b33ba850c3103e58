"""The `discovery` section of a project file: its shape, and its rules as values."""
