"""A run: some tests, on one state of the app, with one set-up."""
