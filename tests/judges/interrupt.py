"""Runs a command 50 times, killing each at another moment, and keeps each judges file left.

A moment is a return from the system or a file once the lock is taken. Only there can the disk have
changed, and counting those, unlike the clock, reaches the brief write on a machine of any speed.
"""

import importlib
import io
import os
import random
import shutil
import signal
import sys
from pathlib import Path

from oloproof_core.cli import main

# Each child is spared these imports. polars cannot be forked once it has run, so none is used.
for module in ("filelock", "oloproof_core.api.labels", "oloproof_core.api.evaluators"):
    importlib.import_module(module)

JUDGES, LOCK = Path("oloproof-judges.jsonl"), Path(".oloproof/oloproof-judges.jsonl.lock")
MOMENTS = Path("moments")


def work(fatal_moment):
    moments = 0

    def watch(_frame, event, function):
        nonlocal moments
        if event == "c_return" and touches_files(function) and LOCK.exists():
            moments += 1
            if moments == fatal_moment:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    status = main(sys.argv[1:])
    sys.setprofile(None)
    MOMENTS.write_text(str(moments))
    return status


def touches_files(function):
    owner = function.__self__
    return function is open or owner is sys.modules["posix"] or isinstance(owner, io.IOBase)


def run(fatal_moment=None):
    JUDGES.write_bytes(before)
    LOCK.unlink(missing_ok=True)
    if not (child := os.fork()):
        os._exit(work(fatal_moment))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)


before = JUDGES.read_bytes()
run()  # This one may write bytecode, and so have more moments than the rest.
run()
shutil.copy(JUDGES, "finished.jsonl")
every = range(1, int(MOMENTS.read_text()) + 1)
# The write comes last, so none of the last moments is left to chance.
for number, moment in enumerate([*random.Random(8).choices(every, k=25), *every[-25:]]):
    run(moment)
    shutil.copy(JUDGES, f"killed-{number}.jsonl")
JUDGES.write_bytes(before)
LOCK.touch()
