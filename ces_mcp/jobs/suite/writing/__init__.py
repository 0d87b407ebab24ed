"""Writing a suite's files, and editing them in place."""
