"""Judging a run or a search evaluation for CI."""
