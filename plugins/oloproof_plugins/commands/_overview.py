"""What `rank` and `trend` share: their options, and printing and writing their result."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.commands.scores import _wants_colour

overview_options = kit.options(
    click.option("--policy", metavar="FILE", help="Use its settings. Its rules are not decided."),
    kit.import_options,
    click.option("--summary", metavar="REPORTER", help="Print this reporter's output instead."),
    kit.json_option,
    click.option(
        "--report",
        "files",
        multiple=True,
        metavar="FILE",
        help="Also write a .md, .json or .html file.",
    ),
    kit.store_option,
    kit.judges_option,
)


def publish(
    work: Callable[..., core.Ranking | core.Trend],
    inputs: Sequence[str],
    *,
    summary: str | None,
    as_json: bool,
    files: Sequence[str],
    **given: Any,
) -> None:
    """Do the work on the inputs. Nothing is written unless all of it can be."""
    if summary is not None and as_json:
        raise click.UsageError("give --summary or --json, not both.")
    for file in files:
        kit.check_output(file, [*inputs, given["policy"], given["judges"]])
    reporters = {file: kit.reporter_for(Path(file).suffix) for file in files}
    reading = kit.import_arguments(given)
    # Here --metric picks criteria from any input, and not only the columns of a table.
    metrics, reading["options"] = (
        reading["options"].metrics,
        replace(reading["options"], metrics=()),
    )
    result = work(inputs, metric=metrics, **reading, **given)
    printed = "json" if as_json else "text" if summary is None else summary
    output = result.render(printed, colour=_wants_colour(sys.stdout))
    written = {file: result.render(reporter) for file, reporter in reporters.items()}
    for file, text in written.items():
        kit.check_report_replaces(file, reporters[file], text)
    for file, text in written.items():
        kit.write_whole(file, text.encode())
    kit.show(output)
