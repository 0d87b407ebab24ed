"""Reading a folder of evaluations, or a whole exported app.

`places.py` says where the app and its tests stand, `formats.py` what a file is, and `sorting.py` what becomes of it.
"""
