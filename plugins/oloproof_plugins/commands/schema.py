"""`oloproof schema`: JSON Schemas for editors and for programs that read reports."""

import click

import oloproof_core as core
from oloproof_core.kit import show_json


@click.command()
@click.argument(
    "of", metavar="[policy|report]", type=click.Choice(["policy", "report"]), default="policy"
)
def schema(of: str) -> None:
    """Print the JSON Schema of a policy or a report.

    A policy's covers the options of every installed rule.
    """
    show_json(core.policy_schema() if of == "policy" else core.report_schema())


@core.hookimpl
def oloproof_command() -> click.Command:
    return schema
