"""What a job and a tool are, and the one path that every call takes."""
