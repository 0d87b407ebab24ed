"""A run: some tests, on one state of the app, with one set-up.

`sources/timeline.py` reads what a run does not say of itself. `sources/state_runs.py` pools a state's runs into one
`Run`, so that no analysis need know the difference.
"""
