"""Options that several commands share. Importing this is quick, so that `--help` stays quick."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from oloproof_core.judges.location import DEFAULT_JUDGES

F = TypeVar("F", bound=Callable[..., Any])

store_option = click.option(
    "--store",
    metavar="PATH|URL",
    help="Where runs are kept. [default: $OLOPROOF_STORE or .oloproof]",
)
judges_option = click.option(
    "--judges",
    metavar="FILE",
    default=DEFAULT_JUDGES,
    show_default=True,
    help="Labels and validations.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Several click options as one decorator."""

    def apply(command: F) -> F:
        """Add the options to a click command."""
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


import_options = options(
    click.option("--from", "importer", metavar="IMPORTER", help="Read with this importer."),
    click.option(
        "--select", multiple=True, metavar="RUN", help="Pick from a file with several runs."
    ),
    click.option("--case-id", metavar="KEY", help="The column or field that identifies a case."),
    click.option(
        "--metric", "metrics", multiple=True, metavar="KEY", help="A table's column of scores."
    ),
    click.option(
        "--amount",
        "amounts",
        multiple=True,
        metavar="KEY",
        help="A column of amounts, or an export's latency, cost or tokens.",
    ),
    click.option(
        "--tag", "tags", multiple=True, metavar="KEY", help="A column or key that groups the cases."
    ),
    click.option("--system", metavar="KEY", help="The column that names each row's system."),
    click.option("--repeat", metavar="KEY", help="The column that tells a case's tries apart."),
    click.option("--cluster", metavar="KEY", help="The column that related cases share."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet to read."),
    click.option(
        "--scale",
        type=(str, float, float),
        multiple=True,
        metavar="CRITERION LOW HIGH",
        help="A scale that the file does not state.",
    ),
    click.option("--judge", metavar="MODEL", help="The judge, if the export names none."),
    click.option(
        "--free-text",
        type=click.Choice(["hash", "keep"]),
        help="What to do with an id or judge version that reads as a sentence.",
    ),
)


def import_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `import_options` out of `given`, as keywords for `read_runs`."""
    from oloproof_core.scores.imported import ImportOptions, scales_from

    named_alike = {field.name for field in fields(ImportOptions)} - {"scales", "select"}
    choices = ImportOptions(
        scales=scales_from(given.pop("scale")), **{name: given.pop(name) for name in named_alike}
    )
    return {"importer": given.pop("importer"), "select": given.pop("select"), "options": choices}
