"""`make bench`: every benchmark, each in a process of its own so that none inherits another's memory."""

import os
import platform
import subprocess
import sys

print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
for benchmark in ("reads", "attribution", "judgement", "proxy", "summaries", "goldens", "suite", "report"):
    print(f"\n## {benchmark}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"scripts.bench.{benchmark}"], check=True)
