"""Loaded into every psyrig process of a campaign, to make up for two habits of libfaketime 0.9.10."""

import os
import select
import time
from pathlib import Path

# It refuses the absolute wait on the monotonic clock that Python sleeps with.
time.sleep = lambda seconds: select.select([], [], [], seconds)

# It shares a lock with child processes, which a killed one could keep, and leaves its files behind.
os.environ.pop("FAKETIME_SHARED", None)
for path in Path("/dev/shm").glob(f"*faketime_*_{os.getpid()}"):
    path.unlink()
