"""Reading CSV as people save it, whatever its columns."""
