"""`oloproof runs`: what the store holds."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_core.kit import json_option, say, show_json, store_option, table

_HEADLINES = 3


@click.group()
def runs() -> None:
    """List, show, copy and delete stored runs."""


@runs.command("list")
@click.option("--name", metavar="NAME", help="Only runs with this name. * stands for any text.")
@store_option
@json_option
def list_(name: str | None, store: str | None, as_json: bool) -> None:
    """List the runs with their means, oldest first."""
    stored = core.RunStore(store)
    everything = stored.list()
    found = [_with_means(stored, run) for run in everything if name is None or _has(run, name)]
    if as_json:
        show_json(found)
    elif found:
        say(*_listing(found))
    elif name is not None and everything:
        say(f"No run has that name. {kit.suggest(name, {run.name for run in everything})}")
    else:
        say("No runs yet. `oloproof scores import FILE` adds one.")


def _has(run: kit.RunInfo, name: str) -> bool:
    return any(own == name or fnmatchcase(own, name) for own in (run.name, *run.other_names))


def _with_means(stored: core.RunStore, run: kit.RunInfo) -> kit.RunInfo:
    """A damaged run is still listed, so that it can be found and deleted."""
    try:
        return stored.with_means(run)
    except core.OloproofError:
        return run


@runs.command()
@click.argument("run")
@store_option
@json_option
def show(run: str, store: str | None, as_json: bool) -> None:
    """Show a run's criteria, scales and judges, and its imports where they differ."""
    stored = core.RunStore(store)
    info = _with_means(stored, stored.find(run))
    if as_json:
        show_json(info)
        return
    rows = [
        (
            c.name,
            f"{c.low:g} to {c.high:g}" if c.kind == "score" else c.kind.replace("_", "/"),
            c.better or ("lower" if c.kind == "amount" else "higher"),
            "code" if c.deterministic else ", ".join(map(str, c.judges)),
            _mean(info, c),
        )
        for c in info.criteria
    ]
    say(*_listing([info]), "", *table(rows, ["CRITERION", "SCALE", "BETTER", "JUDGE", "MEAN"]))
    say(*(f"Note: {note}" for note in info.notes or ()))
    imports = [each for each in stored.imports() if each.id == info.id]
    if len({each.reference for each in imports}) > 1:
        listed = [
            (each.reference, each.name, each.tool or "-", f"{each.imported_at:%Y-%m-%d %H:%M}")
            for each in imports
        ]
        say("", f"Its imports differ. The one above is {info.reference}.")
        say(*table(listed, ["REFERENCE", "NAME", "TOOL", "IMPORTED (UTC)"]))


@runs.command()
@click.argument("run")
@store_option
def delete(run: str, store: str | None) -> None:
    """Delete a run. Its labels stay in the judges file."""
    info = core.RunStore(store).delete(run)
    say(f"Deleted {info.name} ({info.id}).")


@runs.command()
@click.argument("references", nargs=-1, metavar="[RUN]...")
@click.option("--to", required=True, metavar="PATH|URL", help="The store to copy into.")
@store_option
@json_option
def copy(references: Sequence[str], to: str, store: str | None, as_json: bool) -> None:
    """Copy these runs, or all, to another store."""
    copied = core.RunStore(store).copy_to(to, references)
    if not copied:
        raise core.OloproofError("the store has no runs to copy. Name the right one with --store.")
    if as_json:
        show_json(copied)
    else:
        say(f"Copied {kit.counted(len(copied), 'run')}.")


def _listing(found: Sequence[kit.RunInfo]) -> list[str]:
    rows = [
        (
            run.id,
            ", ".join([run.name, *run.other_names]),
            run.tool or "-",
            run.cases,
            len(run.criteria),
            f"{run.imported_at:%Y-%m-%d %H:%M}",
            _headline(run),
        )
        for run in found
    ]
    return table(rows, ["ID", "NAME", "TOOL", "CASES", "CRITERIA", "IMPORTED (UTC)", "MEANS"])


def _headline(run: kit.RunInfo) -> str:
    if run.means is None:
        return "cannot be read"
    shown = [f"{c.name} {_mean(run, c)}" for c in run.criteria[:_HEADLINES]]
    more = len(run.criteria) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _mean(run: kit.RunInfo, criterion: kit.Criterion) -> str:
    if (mean := (run.means or {}).get(criterion.name)) is None:
        return "-"
    return f"{mean:.1%}" if criterion.kind == "pass_fail" else f"{mean:.4g}"


@core.hookimpl
def oloproof_command() -> click.Command:
    return runs
