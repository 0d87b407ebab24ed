"""How often `diagnose_evaluation_run` names the edit behind a failure, on invented apps with planted faults.

The ranking must not be tuned on the held-out apps. If you need to read their cases, move them to the tuning set and
write new ones.
"""

from scripts.bench.attribution.runner import main

__all__ = ["main"]
