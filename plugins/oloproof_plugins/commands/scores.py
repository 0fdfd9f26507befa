"""`oloproof scores`: import, compare, convert and locate."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit

_gate_options = kit.options(
    click.option(
        "--policy",
        "policies",
        multiple=True,
        metavar="FILE",
        help="Decide these rules, and exit with the gate.",
    ),
    click.option("--interval", metavar="METHOD", help="Without a policy: the interval method."),
    click.option("--summary", metavar="REPORTER", help="Print this reporter's output instead."),
    kit.json_option,
    click.option(
        "--report",
        "files",
        multiple=True,
        metavar="FILE",
        help="Also write a .md, .json, .xml or .html file.",
    ),
    kit.store_option,
    kit.judges_option,
)


@click.group()
def scores() -> None:
    """Compare two versions' scores, and gate a release."""


@scores.command("import")
@click.argument("paths", nargs=-1, metavar="BASELINE [CANDIDATE]")
@click.option("--baseline", metavar="FILE", help="For CI: with --candidate, both are required.")
@click.option("--candidate", metavar="FILE", help="The version to gate.")
@click.option(
    "--name", "names", multiple=True, metavar="NAME", help="Name each run, baseline first."
)
@click.option("--tool", metavar="TOOL", help="Note which tool made the scores.")
@kit.import_options
@_gate_options
def import_(
    paths: tuple[str, ...],
    baseline: str | None,
    candidate: str | None,
    names: Sequence[str],
    tool: str | None,
    **given: Any,
) -> None:
    """Read one file or two, store them as runs, and report."""
    if baseline is not None or candidate is not None:
        if paths or not baseline or not candidate:
            raise click.UsageError(
                "give both --baseline and --candidate, neither empty, and no other file."
            )
        paths = (baseline, candidate)
    if not 1 <= len(paths) <= 2:
        raise click.UsageError("give one file, or a baseline and a candidate.")
    reading = kit.import_arguments(given)
    _gate(lambda _: kit.read_runs(*paths, names=names, tool=tool, **reading), paths, **given)


@scores.command()
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="[RUN]", required=False)
@_gate_options
def compare(first: str, second: str | None, **given: Any) -> None:
    """Report on stored runs, by id, start of an id or name."""

    def stored(store: core.RunStore) -> list[core.Run]:
        runs = [store.get(reference) for reference in (first, second) if reference is not None]
        if len(runs) == 2 and (runs[0].id, runs[0].name) == (runs[1].id, runs[1].name):
            raise core.OloproofError(
                "the same run is given twice. Give a baseline and a candidate."
            )
        return runs

    _gate(stored, (), **given)


def _gate(
    read: Callable[[core.RunStore], Sequence[core.Run]],
    inputs: Sequence[str],
    *,
    policies: Sequence[str],
    interval: str | None,
    summary: str | None,
    as_json: bool,
    files: Sequence[str],
    store: str | None,
    judges: str,
) -> None:
    if summary is not None and as_json:
        raise click.UsageError("give --summary or --json, not both.")
    for file in files:
        kit.check_output(file, [*inputs, *policies, judges])
    reporters = {file: kit.reporter_for(Path(file).suffix) for file in files}
    rules = list(map(kit.load_policy, policies)) or None
    run_store = core.RunStore(store)
    runs = read(run_store)
    report = core.compare(*runs, policy=rules, interval=interval, judges=judges)
    printed = "json" if as_json else "text" if summary is None else summary
    output = report.render(printed, colour=_wants_colour(sys.stdout))
    written = {file: report.render(reporter) for file, reporter in reporters.items()}
    for file, text in written.items():
        kit.check_report_replaces(file, reporters[file], text)
    # Only now is it certain that the command is not refused.
    if inputs:
        run_store.save(*runs)
    for file, text in written.items():
        kit.write_whole(file, text.encode())
    if printed not in ("text", "json"):
        kit.show(report.render(colour=_wants_colour(sys.stderr)), err=True)
    kit.show(output)
    click.get_current_context().exit(report.gate.exit_code if report.gate else 0)


def _wants_colour(stream: Any) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@scores.command()
@click.argument("export")
@click.argument("out")
@kit.import_options
def convert(export: str, out: str, **given: Any) -> None:
    """Write an export as a plain scores file: ids and numbers only.

    It replaces an earlier file of its own making at OUT, and no other.
    """
    kit.check_output(out, [export])
    run = core.read_run(export, **_reading_one(given))
    core.write_scores(run, out)
    cases = kit.counted(len(run.case_ids), "case")
    kit.say(*(f"Note: {note}" for note in run.notes))
    kit.say(f"Wrote {out}: {cases} of {', '.join(run.criteria)} ({run.id}).")


@scores.command()
@click.argument("export")
@click.argument("case_ids", nargs=-1, required=True, metavar="CASE_ID...")
@kit.import_options
@kit.json_option
def locate(export: str, case_ids: Sequence[str], as_json: bool, **given: Any) -> None:
    """Show where cases stand in an export, such as those with hashed ids."""
    places = core.locate(export, case_ids, **_reading_one(given))
    if as_json:
        kit.show_json(places)
    else:
        kit.say(*(f"{case}: {', '.join(found)}" for case, found in places.items()))


def _reading_one(given: dict[str, Any]) -> dict[str, Any]:
    reading = kit.import_arguments(given)
    if len(select := reading.pop("select")) > 1:
        raise click.UsageError("give --select once.")
    return reading | {"options": replace(reading["options"], select=next(iter(select), None))}


@core.hookimpl
def oloproof_command() -> click.Command:
    return scores
