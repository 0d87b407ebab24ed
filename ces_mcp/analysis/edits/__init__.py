"""What changed in an app or a test, and which change may lie behind a failure."""
