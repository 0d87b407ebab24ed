"""Reading a folder of evaluations, or a whole exported app."""
