"""How a command prints its result and writes it to files. Nothing is written unless all can be."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import click

from oloproof_core import kit

output_options = kit.options(
    click.option("--summary", metavar="REPORTER", help="Print this reporter's output instead."),
    kit.json_option,
    click.option(
        "--report",
        "files",
        multiple=True,
        metavar="FILE",
        help="Also write a file. Its suffix, such as .md, .json or .html, picks the reporter.",
    ),
)


class Result(Protocol):
    """A report, ranking or trend."""

    def render(self, reporter: str = ..., *, colour: bool = ...) -> str: ...


class Outputs:
    """The values of `output_options`, checked before any work is done."""

    def __init__(
        self, summary: str | None, as_json: bool, files: Sequence[str], inputs: Iterable[str | None]
    ) -> None:
        if summary is not None and as_json:
            raise click.UsageError("give --summary or --json, not both.")
        self.printed = "json" if as_json else "text" if summary is None else summary
        read = [path for path in inputs if path]
        for file in files:
            kit.check_output(file, read)
        self._reporters = {file: kit.reporter_for(Path(file).suffix) for file in files}

    def render(self, result: Result) -> tuple[str, dict[str, bytes]]:
        """What to print, and what to write to each file."""
        written = {}
        for file, reporter in self._reporters.items():
            kit.check_report_replaces(file, reporter, text := result.render(reporter))
            written[file] = text.encode()
        return result.render(self.printed, colour=wants_colour(sys.stdout)), written


def wants_colour(stream: Any) -> bool:
    """Only a terminal does, and not every one."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
