"""Saving a run in one file."""
