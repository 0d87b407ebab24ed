"""One folder for each thing that a user wants done."""
