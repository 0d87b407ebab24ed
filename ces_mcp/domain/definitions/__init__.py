"""Evaluations, expectations and datasets, as their authors write them."""
