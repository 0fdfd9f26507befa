"""`oloproof init`: copies an example to start from."""

import os
import shlex
from pathlib import Path

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_core.kit import say
from oloproof_plugins._examples import EXAMPLES, example_files

_FIRST_STEP = {
    "second-opinion": "oloproof scores import before.csv after.csv --policy release.yaml",
    "plugin": "pip install -e . pytest && pytest",
}


@click.command()
@click.option(
    "--example", type=click.Choice(list(EXAMPLES)), default="second-opinion", show_default=True
)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(example: str, folder: Path) -> None:
    """Write an example into a folder. It never overwrites a file."""
    files = {folder / place: source for place, source in example_files(example).items()}
    if taken := [str(target) for target in files if os.path.lexists(target)]:
        raise core.OloproofError(
            f"{taken[0]} already exists, so nothing was written. Choose an empty folder."
        )
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        kit.write_whole(target, source.read_bytes())
    say(
        f"Wrote {len(files)} files. Next:",
        f"  cd {shlex.quote(str(folder))}",
        f"  {_FIRST_STEP[example]}",
    )


@core.hookimpl
def oloproof_command() -> click.Command:
    return init
