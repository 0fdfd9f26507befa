"""Keeps an output from replacing a file that Oloproof could not have written there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oloproof_core import registry
from oloproof_core.errors import OloproofError
from oloproof_core.importing.headers import find_header
from oloproof_core.policy.settings import load_policy
from oloproof_core.scores.reading import importer_for
from oloproof_core.scores.source import Source


def check_output(file: str, inputs: Iterable[str]) -> None:
    """Refuse to write over an input or a file in an input folder, or where it would fail."""
    if file in ("", "-"):
        raise OloproofError(f"'{file}' is no file to write. Give its name.")
    path = Path(file).resolve()
    for given in (Path(name).resolve() for name in inputs if name):
        if given == path:
            raise OloproofError(f"{file} is one of the inputs. Choose another name to write to.")
        if path.is_relative_to(given) and path.exists():
            raise OloproofError(f"{file} is in an input folder, so it was kept. Write elsewhere.")
    # A device such as /dev/stdout is tested by the name that it was given.
    target = Path(file)
    if target.is_dir() or not os.access(target if target.exists() else target.parent, os.W_OK):
        raise OloproofError(
            f"{file}: cannot write it. Check that its folder exists and is writable."
        )


def reporter_suffixes() -> dict[str, str | None]:
    """Each reporter that loads, with the suffix of the files that it writes, if it has one."""
    found: dict[str, str | None] = {}
    for name in registry.names("reporter"):
        with suppress(registry.PluginError):
            plugin, hook = registry.load("reporter", name), "oloproof_report_suffix"
            found[name] = plugin.call(hook, str) if plugin.implements(hook) else None
    return found


def existing(file: str | os.PathLike[str]) -> Source | None:
    """The file at this path, if replacing it would lose anything."""
    return Source(Path(file)) if Path(file).is_file() and Path(file).stat().st_size else None


def check_report_replaces(file: str, reporter: str, text: str) -> None:
    """Refuse to put this reporter's text over anything but an earlier report of its own."""
    if (old := existing(file)) is None:
        return
    plugin = registry.load("reporter", reporter)
    if plugin.implements("oloproof_recognise"):
        is_report = plugin.call("oloproof_recognise", bool, source=old)
    else:
        is_report = _begin_alike(old, text) or not _is_an_input(old)
    if not is_report:
        raise OloproofError(
            f"{old.name} exists and is not a report, so it was kept. Name a new file to write."
        )


def _begin_alike(old: Source, text: str) -> bool:
    """A lone bracket is too little to go by."""
    line = text.partition("\n")[0].strip()
    return any(map(str.isalpha, line)) and old.head.partition(b"\n")[0].strip() == line.encode()


def _is_an_input(old: Source) -> bool:
    """Whether it is scores, an export, labels or a policy."""
    for read in (importer_for, load_policy):
        try:
            read(old)
        except OloproofError:
            continue
        return True
    return (header := find_header(old.opening)) is not None and header.is_familiar
