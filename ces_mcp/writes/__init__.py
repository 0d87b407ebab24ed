"""The writes that jobs and tools share: request bodies, runs and imports."""
