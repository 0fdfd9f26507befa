"""`oloproof labels`: people's verdicts on a blind sample."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence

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
_VERDICT_KEYS = {"p": "pass", "f": "fail", "s": "skip", "b": "back", "q": "quit"}
_PREFERENCE_KEYS = {
    "c": "candidate",
    "b": "baseline",
    "t": "tie",
    "s": "skip",
    "u": "back",
    "q": "quit",
}
_LISTED = 200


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
    progress = drawn.progress("")
    done = len(drawn.answers) - len(progress.pending)
    drawn.write(out)
    scale = drawn.criterion
    cases, rows = kit.counted(len(drawn.case_ids), "case"), kit.counted(len(drawn.answers), "row")
    say(
        f"Wrote {out}: {cases} in {rows}.",
        f"Look each case up in your eval tool, and type {_what_to_type(scale.kind)}.",
        *label_hints(scale, drawn.case_ids),
    )
    if scale.kind == "score":
        say(f"Or give a score from {scale.low:g} to {scale.high:g}, which `basis: people` needs.")
    if done:
        say(f"Labelled earlier, and free to stay blank: {kit.counted(done, 'row')}.")
    say("An unlabelled case left blank or deleted counts against the judge.", *_larger(progress))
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
@click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook with several.")
@click.option(
    "--random-sample",
    is_flag=True,
    help="Give your word that the cases were drawn at random, and not used to choose or tune "
    "this judge.",
)
@kit.store_option
@kit.judges_option
@kit.json_option
def import_(
    file: str,
    by: str | None,
    run: str | None,
    criterion: str | None,
    sheet: str | None,
    random_sample: bool,
    store: str | None,
    judges: str,
    as_json: bool,
) -> None:
    """Record a labelled sheet, or your own file of case_id with passed, score or preferred."""
    result = core.import_labels(
        file,
        by=by,
        run=run,
        criterion=criterion,
        random_sample=random_sample,
        worksheet=sheet,
        store=store,
        judges=judges,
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
        if any(step.action == "label" for step in result.steps):
            say(
                "If these cases were drawn at random, and not used to choose or tune this judge, "
                "import them again with --random-sample."
            )
    _suggest(kit.current().steps(result.steps))


@labels.command()
@_sample_options
@click.option("--by", required=True, metavar="NAME", help="Who is labelling.")
@click.option(
    "--second-opinion", is_flag=True, help="Also label the cases that others have, ties first."
)
def review(
    runs: Sequence[str],
    criterion: str,
    sample: int,
    store: str | None,
    judges: str,
    by: str,
    second_opinion: bool,
) -> None:
    """Label the same sample in the terminal, one key a case. Run it again to resume."""
    drawn = core.LabelSample(runs, criterion, sample, store=store, judges=judges)
    progress, position = drawn.progress(by), 0
    pending = progress.not_own if second_opinion else progress.pending
    done = len(drawn.answers) - len(pending)
    keys = _PREFERENCE_KEYS if drawn.criterion.kind == "preference" else _VERDICT_KEYS
    if pending:
        say(f"Look each case up in your eval tool and judge its {criterion}.")
        legend = "   ".join(f"{key}: {meaning}" for key, meaning in keys.items())
        say(*label_hints(drawn.criterion, drawn.case_ids), legend)
    while position < len(pending):
        answer = pending[position]
        repeat = f", try {answer.repeat}" if answer.repeat else ""
        which = f"{answer.case_id} in {answer.run_name}{repeat}"
        kit.show(f"[{done + position + 1}/{len(drawn.answers)}] {core.printable(which)}: ")
        said = _choice(keys)
        say("skipped" if said == "skip" else said)
        match said:
            case "quit":
                break
            case "pass" | "fail":
                drawn.label(answer, by=by, passed=said == "pass")
            case "candidate" | "baseline" | "tie":
                drawn.label(answer, by=by, preferred=said)
        position = max(position - 1, 0) if said == "back" else position + 1
    progress = drawn.progress(by)
    if left := len(progress.pending) + second_opinion * len(progress.second_opinions):
        say(f"{left:,} left. Labels so far are saved; run the same command to go on.")
    else:
        say(f"All {len(drawn.answers):,} are labelled.", *_larger(progress))
        step = kit.Step("validate", criterion, evaluator=drawn.evaluator)
        _suggest([kit.current().steps([step])[0].replace("YOUR_NAME", shlex.quote(by), 1)])


@labels.command()
@click.argument("run")
@click.option("--criterion", required=True, metavar="NAME", help="The labelled criterion.")
@click.option(
    "--out", metavar="SHEET", help="Write these cases as a blind sheet for a tie-breaker."
)
@kit.store_option
@kit.judges_option
@kit.json_option
def disagreements(
    run: str, criterion: str, out: str | None, store: str | None, judges: str, as_json: bool
) -> None:
    """List the cases where labellers differ, or where the measured judge differs from them."""
    found = core.label_disagreements(run, criterion, out=out, store=store, judges=judges)
    if as_json:
        kit.show_json(found)
        return
    say(*_disagreements(found))
    if out is not None and found.cases:
        say(
            f"Wrote {out}, which shows nobody's verdict. Give it to someone who has not seen these."
        )
        _suggest([f"oloproof labels import {_as_argument(out)} --by YOUR_NAME"])
    elif out is not None:
        say("There is nothing to settle, so no sheet was written.")


def _disagreements(found: core.Disagreements) -> Iterator[str]:
    if not found.labelled:
        yield "This run has no labels for the criterion."
        return
    cases = sorted(found.cases, key=lambda one: (not one.tied, not one.judge_differs))
    split, tied = sum(one.labellers_differ for one in cases), sum(one.tied for one in cases)
    wrong = sum(one.judge_differs for one in cases)
    yield f"{found.criterion}: {kit.counted(found.labelled, 'labelled case')}."
    if found.labellers:
        yield found.labellers.summary
        yield f"They differ on {kit.counted(split, 'case')}, and are tied on {tied:,}."
    if wrong or found.unmeasured < found.labelled:
        yield f"The judge differs from people on {kit.counted(wrong, 'case')}."
    rows = [
        (
            one.case_id + f", try {one.repeat}" * bool(one.repeat),
            "tie" if one.tied else "judge" if one.judge_differs else "labellers",
            one.judge or "-",
            ", ".join(f"{name}: {said}" for name, said in one.labels.items()),
        )
        for one in cases[:_LISTED]
    ]
    if rows:
        yield from ("", *kit.table(rows, ["CASE", "DISPUTE", "JUDGE", "PEOPLE"]), "")
    if len(cases) > _LISTED:
        yield f"And {len(cases) - _LISTED:,} more, which --json lists."
    if found.unmeasured:
        yield (
            f"The judge's side is held back on {kit.counted(found.unmeasured, 'case')} that "
            "`oloproof evaluators validate` has not measured it on."
        )
    if wrong:
        yield "A label changed now never counts for this judge. Improve it, and label afresh."


def _what_to_type(kind: kit.Kind) -> str:
    if kind == "preference":
        return "your choice in the preferred column"
    return "pass or fail in the passed column"


def _larger(progress: kit.Progress) -> Iterator[str]:
    if larger := progress.larger:
        yield (
            f"A sample of {larger.size:,} is open too. Its {kit.counted(larger.blank, 'blank')} "
            "will count against the judge until labelled."
        )


def _choice(keys: Mapping[str, str]) -> str:
    while True:
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip(" \t")[:1]
        except EOFError:
            key = ""
        except KeyboardInterrupt:
            say("", "Labels so far are saved; run the same command to go on.")
            raise
        if (key := key.lower() or "q") in keys:
            return keys[key]


def _as_argument(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _suggest(commands: Sequence[str]) -> None:
    say("Next:", *(f"  {command}" for command in commands))


@core.hookimpl
def oloproof_command() -> click.Command:
    return labels
