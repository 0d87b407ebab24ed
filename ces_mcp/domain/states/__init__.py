"""The app at one moment, and the files that an export of it has."""
