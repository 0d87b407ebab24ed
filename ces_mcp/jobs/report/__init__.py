"""A run or a search evaluation as a page to pass round."""
