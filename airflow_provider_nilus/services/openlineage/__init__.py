"""The catalog as OpenLineage events: exported, or sent to a receiver as it changes."""
