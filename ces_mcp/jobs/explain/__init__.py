"""Why one result failed."""
