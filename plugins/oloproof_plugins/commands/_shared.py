"""Options and output that several commands share.

Commands reach the core as `core.name`, so that `--help` imports none of its heavy parts.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

import oloproof_core as core
from oloproof_core import kit

F = TypeVar("F", bound=Callable[..., Any])

JUDGES_FILE = "oloproof-judges.jsonl"

store_option = click.option(
    "--store",
    metavar="PATH|URL",
    help="Where runs are kept. [default: $OLOPROOF_STORE or .oloproof]",
)
judges_option = click.option(
    "--judges",
    metavar="FILE",
    default=JUDGES_FILE,
    show_default=True,
    help="Labels and validations.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


export_options = options(
    click.option("--from", "importer", metavar="IMPORTER", help="Read with this importer."),
    click.option(
        "--select", multiple=True, metavar="RUN", help="Pick from an export with several runs."
    ),
    click.option("--case-id", metavar="KEY", help="The export's field that identifies a case."),
    click.option(
        "--scale",
        type=(str, float, float),
        multiple=True,
        metavar="CRITERION LOW HIGH",
        help="An export's scale, if not 0 to 1.",
    ),
    click.option("--judge", metavar="MODEL", help="The judge, if the export names none."),
)


def reading(given: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `export_options` out of `given`, as arguments for `read_runs`."""
    scales = {name: (low, high) for name, low, high in given.pop("scale")}
    choices = core.ImportOptions(given.pop("case_id"), scales, given.pop("judge"))
    return {"importer": given.pop("importer"), "select": given.pop("select"), "options": choices}


def show(text: str, *, err: bool = False) -> None:
    kit.PROGRESS.info("")
    click.echo(text, file=sys.stderr if err else sys.stdout, nl=False, color=True)


def say(*lines: str) -> None:
    show("".join(f"{core.printable(line)}\n" for line in lines))


def show_json(result: object) -> None:
    from pydantic_core import to_jsonable_python

    show(json.dumps(to_jsonable_python(result), indent=2) + "\n")
