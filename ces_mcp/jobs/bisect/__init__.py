"""The first saved version on which an evaluation fails."""
