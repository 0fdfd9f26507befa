"""`oloproof scores`: import, compare, next, convert and locate."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_plugins.commands._outputs import Outputs, output_options, wants_colour

_gate_options = kit.options(
    click.option(
        "--policy",
        "policies",
        multiple=True,
        metavar="FILE",
        help="Decide these rules, and exit with the gate.",
    ),
    click.option("--interval", metavar="METHOD", help="Without a policy: the interval method."),
    output_options,
    click.option("--by", multiple=True, metavar="TAG", help="Also give each group's figures."),
    click.option("--changes", metavar="FILE", help="Write every case's two values as a table."),
    click.option("--attempt", metavar="ID", help="With stages: what set their order."),
    kit.store_option,
    kit.judges_option,
)


@click.group()
def scores() -> None:
    """Compare two versions' scores, and gate a release."""


@scores.command("import")
@click.argument("paths", nargs=-1, metavar="BASELINE [CANDIDATE]")
@click.option(
    "--baseline",
    multiple=True,
    metavar="FILE|RUN",
    help="For CI: with --candidate, both are required. Several are tries of one version.",
)
@click.option("--candidate", multiple=True, metavar="FILE|RUN", help="The version to gate.")
@click.option(
    "--name", "names", multiple=True, metavar="NAME", help="Name each run, baseline first."
)
@click.option("--tool", metavar="TOOL", help="Note which tool made the scores.")
@kit.import_options
@_gate_options
def import_(
    paths: tuple[str, ...],
    baseline: tuple[str, ...],
    candidate: tuple[str, ...],
    names: Sequence[str],
    tool: str | None,
    **given: Any,
) -> None:
    """Read a version's scores or two versions', store them as runs, and report.

    An input is a file or a stored run. One file with --name joins that name's history.
    """
    sides: list[tuple[str, ...]] = [(path,) for path in paths]
    if baseline or candidate:
        if paths or not (baseline and candidate and all(baseline + candidate)):
            raise click.UsageError(
                "give both --baseline and --candidate, neither empty, and no other file."
            )
        sides = [baseline, candidate]
    if not 1 <= len(sides) <= 2:
        raise click.UsageError("give one file, or a baseline and a candidate.")
    reading = kit.import_arguments(given) | {"names": names, "tool": tool}
    _gate(sides, kit.file_or_run, reading, **given)


@scores.command()
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="[RUN]", required=False)
@_gate_options
def compare(first: str, second: str | None, **given: Any) -> None:
    """Report on stored runs, by id, start of an id, name or NAME@latest."""
    sides = [[reference] for reference in (first, second) if reference is not None]
    _gate(sides, lambda reference, store: store.get(reference), {}, **given)


def _gate(
    sides: Sequence[Sequence[str]],
    resolve: Callable[[str, core.RunStore], Any],
    reading: dict[str, Any],
    *,
    policies: Sequence[str],
    interval: str | None,
    summary: str | None,
    as_json: bool,
    files: Sequence[str],
    by: Sequence[str],
    changes: str | None,
    attempt: str | None,
    store: str | None,
    judges: str,
) -> None:
    read = [*chain(*sides), *policies, judges]
    outputs = Outputs(summary, as_json, files, read)
    if changes is not None:
        kit.check_output(changes, read)
    if changes and any(Path(changes).resolve() == Path(file).resolve() for file in files):
        raise click.UsageError("--changes and --report name the same file. Give each its own.")
    rules = list(map(kit.load_policy, policies)) or None
    run_store = core.RunStore(store)
    found = [[resolve(given, run_store) for given in side] for side in sides]
    held = [run for run in chain(*found) if isinstance(run, core.Run)]
    if len({(run.id, run.name) for run in held}) < len(held):
        raise core.OloproofError("the same run is given twice. Give each run once.")
    inputs = kit.read_inputs(
        *(side if len(side) > 1 else side[0] for side in found), **reading, policy=rules, by=by
    )
    report = core.compare(
        *inputs.runs, policy=rules, interval=interval, judges=judges, by=by, attempt=attempt
    )
    output, written = outputs.render(report)
    if changes:
        written[changes] = kit.changes_file(report, changes)
    # Only now is it certain that the command is not refused.
    inputs.save(run_store, held=held)
    for file, data in written.items():
        kit.write_whole(file, data)
    if outputs.printed not in ("text", "json"):
        kit.show(report.render(colour=wants_colour(sys.stderr)), err=True)
    kit.show(output)
    click.get_current_context().exit(report.gate.exit_code if report.gate else 0)


@scores.command("next")
@click.argument("baseline")
@click.argument("candidate", required=False)
@click.option(
    "--policy", "policies", multiple=True, required=True, metavar="FILE", help="One with stages."
)
@click.option("--attempt", required=True, metavar="ID", help="Sets the order, such as a commit.")
@kit.import_options
@kit.store_option
@kit.judges_option
def next_(
    baseline: str,
    candidate: str | None,
    policies: Sequence[str],
    attempt: str,
    store: str | None,
    judges: str,
    **given: Any,
) -> None:
    """Print the ids to run next, one a line, and nothing once the gate is settled.

    CANDIDATE holds the cases run so far. Leave it out at the start.
    """
    inputs = [kit.file_or_run(name, store) for name in (baseline, candidate) if name is not None]
    reading = kit.import_arguments(given)
    ids = core.next_cases(*inputs, policy=policies, attempt=attempt, judges=judges, **reading)
    # A harness needs each id exactly as it is, so none can be spelt out for the terminal.
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]", "".join(ids)):
        raise core.OloproofError("an id has a line break or a control character. Rename it.")
    kit.show("".join(f"{case}\n" for case in ids))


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
