"""`oloproof rank`: which of several systems could be the best."""

from collections.abc import Sequence
from typing import Any

import click

import oloproof_core as core
from oloproof_plugins.commands._overview import overview_options, publish


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--margin", metavar="M", help="Say which are within this of the best, such as 5%.")
@click.option("--cost", metavar="AMOUNT", help="Say which of those is cheapest by this amount.")
@click.option("--baseline", metavar="NAME", help="Say which beat this system.")
@overview_options
def rank(inputs: Sequence[str], **given: Any) -> None:
    """Say which of several systems could be the best.

    Give files, stored runs, or one table of several systems with --system. If there are several
    criteria, pick one with --metric.
    """
    if len(given["metrics"]) > 1:
        raise click.UsageError("a ranking is on one criterion. Give --metric once.")
    publish(_rank, inputs, **given)


def _rank(inputs: Sequence[str], metric: Sequence[str], **given: Any) -> "core.Ranking":
    return core.rank(inputs, metric=next(iter(metric), None), **given)


@core.hookimpl
def oloproof_command() -> click.Command:
    return rank
