"""The `oloproof` process, set up to start and finish quickly."""

import gc
import io
import logging
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

from oloproof_core._util.progress import PROGRESS


class _Output(io.FileIO):
    """A reader that leaves early, such as `head`, changes no verdict. Other failures do, once."""

    failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            if isinstance(error, BrokenPipeError):
                return len(data)
            raise


class _Progress(logging.Handler):
    """Shows the latest step on one line. An empty message wipes it."""

    shown = ""

    def emit(self, record: logging.LogRecord) -> None:
        step = record.getMessage()[:79]
        if line := step.ljust(len(self.shown)):
            print(line, end="\r", file=sys.stderr, flush=True)
        self.shown = step


def run() -> NoReturn:
    """Run the command line, and exit with its status."""
    gc.disable()  # Commands are short; `serve` turns it back on.
    from oloproof_core.cli import NO_VERDICT, main

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would scan every package.
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            raw = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "replace", line_buffering=True))
        elif stream:
            stream.reconfigure(errors="replace")
    if sys.stderr and sys.stderr.isatty():
        PROGRESS.addHandler(_Progress())
        PROGRESS.setLevel(logging.INFO)
    status = NO_VERDICT
    with suppress(OSError):  # Even the error could not be written.
        status = main()
    gc.freeze()  # Spares the interpreter a last sweep of everything that was imported.
    sys.exit(status)


if __name__ == "__main__":
    run()
