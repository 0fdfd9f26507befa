"""Runs the product as a whole process, and says what that cost."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

OLOPROOF = Path(sys.executable).with_name("oloproof")
VERDICTS = (0, 1, 3, 4)

# A child inherits its parent's peak memory, so a small process starts what is measured.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


Measure = Callable[[], Cost]


def timed(
    *command: object, statuses: Sequence[int] = (0,), before: Callable[[], object] = lambda: None
) -> Measure:
    """Each call runs the command once, for its time and peak memory. `before` resets any state."""

    def measure() -> Cost:
        before()
        launcher = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        status, seconds, peak = map(float, subprocess.check_output(launcher).split())
        if status not in statuses:
            raise SystemExit(f"Exit status {status:.0f} from {command}")
        return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))

    return measure


def in_turns(*measures: Measure, rounds: int) -> list[Cost]:
    """The quickest of each, taken in turns so that a machine's slow spells reach all alike."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [min(costs) for costs in zip(*taken, strict=True)]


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
