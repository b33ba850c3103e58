"""The `discovery` section of a project file's text: shown, edited and tried."""
