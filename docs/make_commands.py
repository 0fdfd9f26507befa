"""Writes commands.md from the commands themselves: python docs/make_commands.py"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from oloproof_core import kit
from oloproof_core.cli import oloproof

INTRODUCTION = """\
# Commands

`RUN` is a [stored run's](stores.md) name or id, and `EVALUATOR_ID` is a [judge's](glossary.md)
criterion or id. The start of an id will do. A file to read may be `-`, for standard input. Errors
exit 2, and [CI](ci.md) lists the gate's other exit statuses.

`--report` replaces only an earlier report of the same kind, and `scores convert` only a file with
the columns that it writes. Neither replaces an input or anything in an input folder.

Set `NO_COLOR` for no colour, and `OLOPROOF_DEBUG=1` for an error's traceback, which may quote your
files.
"""
HEADER = "\n| Option | |\n|---|---|"


def sections(context: click.Context) -> Iterator[str]:
    command = context.command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if found := command.get_command(context, name):
                yield from sections(click.Context(found, context, name))
        return
    arguments = [
        p.metavar or (p.human_readable_name if p.required else f"[{p.human_readable_name}]")
        for p in command.params
        if isinstance(p, click.Argument)
    ]
    yield f"\n## {context.command_path}\n"
    if arguments:
        yield f"`{context.command_path} {' '.join(arguments)}`\n"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "")
    rows = rows_of(command)
    shared = []
    if set(rows) >= set(READING):
        rows = [each for each in rows if each not in READING]
        shared.append("the [options for reading](#options-for-reading)")
    shared += [f"`{each.split('`')[1].split()[0]}`" for each in rows if each in COMMON]
    if rows := [each for each in rows if each not in COMMON]:
        yield from [HEADER, *rows]
    if shared:
        yield f"\nIt takes {', '.join(shared)}."


def row(option: click.Option) -> str:
    choices = "|".join(getattr(option.type, "choices", ()))
    value = "" if option.is_flag else f" {option.metavar or choices or option.type.name.upper()}"
    facts = [option.help, "Required." * option.required, "May be repeated." * option.multiple]
    facts.append(f"[default: {option.default}]" if option.show_default else "")
    cells = (f"`{option.opts[0]}{value}`", " ".join(filter(None, facts)))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def rows_of(command: click.Command) -> list[str]:
    return [row(p) for p in command.params if isinstance(p, click.Option)]


def rows_of_command(*path: str) -> list[str]:
    command: Any = oloproof
    for name in path:
        command = command.get_command(click.Context(command), name)
    return rows_of(command)


# Other commands share each of this one's options.
COMMON = rows_of_command("scores", "compare")
READING = rows_of(kit.import_options(click.Command("any")))[::-1]


def page() -> str:
    shared = ["\n## Common options", "\nEach command says which of these it takes.", HEADER]
    shared += [*COMMON, "\n## Options for reading", HEADER, *READING]
    commands = sections(click.Context(oloproof, info_name="oloproof"))
    return INTRODUCTION + "\n".join([*shared, *commands]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(page(), encoding="utf-8")
