"""Runs the product as a whole process, and says what that cost."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

OLOPROOF = Path(sys.executable).with_name("oloproof")
VERDICTS = (0, 1, 3, 4)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost(
    command: Sequence[object],
    *,
    runs: int = 3,
    statuses: Sequence[int] = (0,),
    before: Callable[[], object] = lambda: None,
) -> Cost:
    """The quickest of several runs, with its peak memory. `before` resets any state."""
    costs = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            raise SystemExit(f"Exit status {process.returncode} from {command}")
        costs.append(
            Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
        )
    return min(costs)


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    """The address of an `oloproof serve` started in the working directory."""
    command = [str(part) for part in (OLOPROOF, "serve", "--port", 0, *arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            if not (address := re.search(r"http://\S+", server.stdout.readline())):
                raise RuntimeError("The server did not start.")
            yield address[0]
        finally:
            server.terminate()
