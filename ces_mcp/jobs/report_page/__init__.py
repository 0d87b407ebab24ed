"""The HTML page that the report and the gate both write."""
