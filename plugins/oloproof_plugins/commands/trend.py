"""`oloproof trend`: whether runs in order have drifted from the first."""

from collections.abc import Sequence
from typing import Any

import click

import oloproof_core as core
from oloproof_plugins.commands._overview import overview_options, publish


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@overview_options
def trend(inputs: Sequence[str], **given: Any) -> None:
    """Compare each run with the first, and name the first drop.

    Give files or stored runs, oldest first, or one stored name for its whole history. --metric
    picks the criteria to follow.
    """
    publish(core.trend, inputs, **given)


@core.hookimpl
def oloproof_command() -> click.Command:
    return trend
