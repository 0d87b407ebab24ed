"""What a job and a tool are, and the one path that every call takes.

A front turns what it was given into the job's arguments. For a tool, `dispatch.py` first repairs them and resolves
short names. The job's effect is checked against the flags, and its typed answer becomes JSON or text only in the front.
"""
