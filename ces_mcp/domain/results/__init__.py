"""A result and a conversation as turns, acts and checks."""
