"""Remove a source or a pipeline from the catalog, with all that hangs on it."""
