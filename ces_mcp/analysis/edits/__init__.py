"""What changed in an app or a test, and which change may lie behind a failure.

`diff.py` turns two states into files that differ. `history.py` cuts those into hunks, and credits each to the
changelog. `suspects.py` ranks the hunks for a failure, by `clues.py` and `shared_words.py`.
"""
