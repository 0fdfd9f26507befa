"""What `rank` and `trend` share: their options, and printing and writing their result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.commands._outputs import Outputs, output_options

overview_options = kit.options(
    click.option("--policy", metavar="FILE", help="Use its settings. Its rules are not decided."),
    kit.import_options,
    output_options,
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
    outputs = Outputs(summary, as_json, files, [*inputs, given["policy"], given["judges"]])
    reading = kit.import_arguments(given)
    # Here --metric picks criteria from any input, and not only the columns of a table.
    metrics, reading["options"] = (
        reading["options"].metrics,
        replace(reading["options"], metrics=()),
    )
    output, written = outputs.render(work(inputs, metric=metrics, **reading, **given))
    for file, data in written.items():
        kit.write_whole(file, data)
    kit.show(output)
