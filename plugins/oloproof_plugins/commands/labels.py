"""`oloproof labels`: people's verdicts on a blind sample."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_core.kit import say
from oloproof_plugins.commands._label_hints import label_hints

_sample_options = kit.options(
    click.argument("runs", nargs=-1, required=True, metavar="RUN [RUN]"),
    click.option("--criterion", required=True, metavar="NAME", help="The criterion to label."),
    click.option(
        "--sample", required=True, type=click.IntRange(min=1), metavar="N", help="How many cases."
    ),
    kit.store_option,
    kit.judges_option,
)
_KEYS = "p: pass   f: fail   s: skip   b: back   q: quit"


@click.group()
def labels() -> None:
    """Collect people's labels, to check a judge against."""


@labels.command()
@_sample_options
@click.option("--out", required=True, metavar="FILE", help="The CSV sheet to write.")
def export(
    runs: Sequence[str], criterion: str, sample: int, store: str | None, judges: str, out: str
) -> None:
    """Write a sheet of sampled cases that shows nothing of the judge's verdicts."""
    drawn = core.LabelSample(runs, criterion, sample, store=store, judges=judges)
    done = len(drawn.answers) - len(drawn.pending())
    drawn.write(out)
    scale = drawn.criterion
    cases, rows = kit.counted(len(drawn.case_ids), "case"), kit.counted(len(drawn.answers), "row")
    say(
        f"Wrote {out}: {cases} in {rows}.",
        "Look each case up in your eval tool, and type pass or fail in the passed column.",
        *label_hints(scale, drawn.case_ids),
    )
    if scale.kind == "score":
        say(f"Or give a score from {scale.low:g} to {scale.high:g}, which `basis: people` needs.")
    if done:
        say(f"Labelled earlier, and free to stay blank: {kit.counted(done, 'row')}.")
    say("An unlabelled case left blank or deleted counts against the judge.")
    step = kit.Step("label", criterion, size=sample)
    importing = kit.current().steps([step])[-1]
    _suggest([importing.replace(kit.current().sheet(step), _as_argument(out), 1)])


@labels.command("import")
@click.argument("file")
@click.option(
    "--by", metavar="NAME", help="Who labelled. Needed to change a label. [default: login name]"
)
@click.option("--run", metavar="RUN", help="The labelled run, for a file without run_id.")
@click.option(
    "--criterion", metavar="NAME", help="The labelled criterion, or the only one to read."
)
@kit.store_option
@kit.judges_option
@kit.json_option
def import_(
    file: str,
    by: str | None,
    run: str | None,
    criterion: str | None,
    store: str | None,
    judges: str,
    as_json: bool,
) -> None:
    """Record a labelled sheet, or your own file of case_id with passed or score."""
    result = core.import_labels(
        file, by=by, run=run, criterion=criterion, store=store, judges=judges
    )
    if as_json:
        kit.show_json(result)
        return
    already = f" ({result.unchanged:,} were there already)" if result.unchanged else ""
    say(f"Recorded {kit.counted(result.added, 'label')} in {judges}{already}.", *result.notes)
    if result.blank:
        blank = kit.counted(result.blank, "sampled row")
        say(f"Still blank: {blank}. Label them and import again, or they count against the judge.")
    if result.outside_sample:
        say(f"Outside the random sample: {result.outside_sample:,}. They can only hold a release.")
    _suggest(kit.current().steps(result.steps))


@labels.command()
@_sample_options
@click.option("--by", required=True, metavar="NAME", help="Who is labelling.")
def review(
    runs: Sequence[str], criterion: str, sample: int, store: str | None, judges: str, by: str
) -> None:
    """Label the same sample in the terminal, one key a case. Run it again to resume."""
    drawn = core.LabelSample(runs, criterion, sample, store=store, judges=judges)
    pending, position = drawn.pending(), 0
    done = len(drawn.answers) - len(pending)
    if pending:
        say(f"Look each case up in your eval tool and judge its {criterion}.")
        say(*label_hints(drawn.criterion, drawn.case_ids), _KEYS)
    while position < len(pending):
        answer = pending[position]
        repeat = f", try {answer.repeat}" if answer.repeat else ""
        which = f"{answer.case_id} in {answer.run_name}{repeat}"
        kit.show(f"[{done + position + 1}/{len(drawn.answers)}] {core.printable(which)}: ")
        key = _key()
        say({"p": "pass", "f": "fail", "s": "skipped", "b": "back", "q": "quit"}[key])
        if key == "q":
            break
        if key in "pf":
            drawn.label(answer, by=by, passed=key == "p")
        position = max(position - 1, 0) if key == "b" else position + 1
    if left := len(drawn.pending()):
        say(f"{left:,} left. Labels so far are saved; run the same command to go on.")
    else:
        say(f"All {len(drawn.answers):,} are labelled.")
        step = kit.Step("validate", criterion, evaluator=drawn.evaluator)
        _suggest([kit.current().steps([step])[0].replace("YOUR_NAME", shlex.quote(by), 1)])


def _key() -> str:
    while True:
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip(" \t")[:1]
        except EOFError:
            key = ""
        except KeyboardInterrupt:
            say("", "Labels so far are saved; run the same command to go on.")
            raise
        if (key := key.lower() or "q") in ("p", "f", "s", "b", "q"):
            return key


def _as_argument(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _suggest(commands: Sequence[str]) -> None:
    say("Next:", *(f"  {command}" for command in commands))


@core.hookimpl
def oloproof_command() -> click.Command:
    return labels
