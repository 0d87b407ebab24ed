"""What an app's evaluations leave untested."""
