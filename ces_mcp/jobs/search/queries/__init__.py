"""Sample queries: reading them from a spreadsheet, and getting them into a set."""
