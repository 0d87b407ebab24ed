"""What broke between two runs, and what changed."""
