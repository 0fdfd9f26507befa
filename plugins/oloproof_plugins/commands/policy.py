"""`oloproof policy`: a first policy for your files."""

from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit


@click.group()
def policy() -> None:
    """Write a first policy."""


@policy.command()
@click.argument("baseline")
@click.argument("candidate", required=False)
@kit.import_options
@kit.store_option
def suggest(baseline: str, candidate: str | None, store: str | None, **given: Any) -> None:
    """Print a commented policy that suits these files, or stored runs.

    A system that has not changed passes it, once its judge is validated.
    """
    from oloproof_plugins.rules.suggestion import suggest_policy

    inputs = [kit.file_or_run(name, store) for name in (baseline, candidate) if name is not None]
    reading = kit.import_arguments(given)
    kit.show(suggest_policy(*kit.read_runs(*inputs, **reading), options=reading["options"]))


@core.hookimpl
def oloproof_command() -> click.Command:
    return policy
