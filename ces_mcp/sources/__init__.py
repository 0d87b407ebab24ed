"""Where evaluations are read from: the API, a snapshot or a folder. All fetching is here.

Each is a store, which has only `get` and `items`. For --redact a `MaskedStore` wraps one, so that no analysis or view
sees the real values. To save a snapshot, a `RecordingStore` does. A `Source` gives one app's runs, evaluations, names
and changelog from any store. Keys are hidden by `domain/secrets.py`, as a resource is read.
"""
