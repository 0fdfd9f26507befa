"""Runs a command 50 times, killing each at a random moment, and keeps each judges file left.

It forks after the imports and before any work, so the kills land in the work, not in start-up.
"""

import importlib
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

from oloproof_core.cli import main

for module in ("judges.sheets", "judges.evaluators"):
    importlib.import_module(f"oloproof_core.{module}")

JUDGES, LOCK = Path("oloproof-judges.jsonl"), Path(".oloproof-judges.jsonl.lock")


def run(kill_after=None):
    """The seconds from taking the lock to the end."""
    JUDGES.write_bytes(before)
    LOCK.unlink(missing_ok=True)
    if not (child := os.fork()):
        os._exit(main(sys.argv[1:]))
    while not LOCK.exists():
        if os.waitpid(child, os.WNOHANG)[0]:
            return run(kill_after)
        time.sleep(0.0002)
    start = time.monotonic()
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return time.monotonic() - start


before, dice = JUDGES.read_bytes(), random.Random(8)
span = run()
shutil.copy(JUDGES, "finished.jsonl")
for number in range(50):
    run(dice.uniform(0, span))
    shutil.copy(JUDGES, f"killed-{number}.jsonl")
JUDGES.write_bytes(before)
LOCK.touch()
