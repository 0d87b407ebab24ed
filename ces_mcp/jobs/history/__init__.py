"""An app's evaluations over its recent runs."""
