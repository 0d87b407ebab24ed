"""A run's counts and causes, and its results as rows."""
