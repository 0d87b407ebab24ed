"""Making what the agent did the expectation of its golden."""
