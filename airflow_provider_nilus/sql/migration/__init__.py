"""What a file of DDL would take away: read it, apply it to the known tables, and compare."""
