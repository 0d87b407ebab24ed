"""What a run's results show together, and beside those of other runs."""
