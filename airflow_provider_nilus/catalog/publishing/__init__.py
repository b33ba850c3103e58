"""What publishing reads from the catalog, and its record of what was sent."""
