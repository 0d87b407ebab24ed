"""Check, import and export goldens as CSV."""
