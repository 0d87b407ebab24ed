"""The unified diff of two states of the app."""
