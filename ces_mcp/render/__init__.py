"""The terminal and HTML parts that several jobs share."""
