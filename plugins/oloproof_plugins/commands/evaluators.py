"""`oloproof evaluators`: where each judge stands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_core.kit import say, table

NOT_VALIDATED = 3

_common = kit.options(kit.store_option, kit.judges_option, kit.json_option)
_policy_option = click.option("--policy", metavar="FILE", help="Use this policy's bars.")


@click.group()
def evaluators() -> None:
    """List, compare, validate and retire judges."""


@evaluators.command("list")
@_policy_option
@_common
def list_(policy: str | None, store: str | None, judges: str, as_json: bool) -> None:
    """List the evaluators of stored runs and of the judges file."""
    found = core.list_evaluators(policy=policy, store=store, judges=judges)
    rows = [
        (
            j.evaluator,
            j.criterion,
            ", ".join(j.judges) or "-",
            j.labels,
            j.status,
            _in_brief(j.measurement),
        )
        for j in found
    ]
    if as_json:
        kit.show_json(found)
    elif rows:
        say(*table(rows, ["ID", "CRITERION", "JUDGE", "LABELS", "STATUS", "MEASURED"]))
    else:
        say("No evaluators yet. `oloproof scores import FILE` brings in a run's.")


@evaluators.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--labels", required=True, metavar="FILE", help="People's labels on the same answers."
)
@click.option("--criterion", required=True, metavar="NAME", help="The labelled criterion.")
@click.option("--policy", metavar="FILE", help="Use its settings. Its rules are not decided.")
@kit.import_options
@kit.store_option
@kit.json_option
def compare(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Rank judges of the same answers by agreement with people. Records and validates nothing."""
    reading = kit.import_arguments(given)
    ranking = core.compare_evaluators(files, **reading, **given)
    kit.show(ranking.render("json" if as_json else "text"))


@evaluators.command()
@click.argument("evaluator", metavar="EVALUATOR_ID")
@click.option("--by", required=True, metavar="NAME", help="Who is validating.")
@_policy_option
@_common
def validate(
    evaluator: str, by: str, policy: str | None, store: str | None, judges: str, as_json: bool
) -> None:
    """Measure a judge against its labels. Exits 0 if it validates, and 3 if not."""
    result = core.validate_evaluator(evaluator, by=by, policy=policy, store=store, judges=judges)
    if as_json:
        kit.show_json(_with_policy(result))
    else:
        say(*_account(result))
        if result.also:
            say("", "The same labels also check the score.", *_account(result.also))
        say("", f"Recorded in {judges}. Commit that file, so that CI reaches the same verdict.")
        if steps := result.steps or (result.also.steps if result.also else []):
            say("Next:", *(f"  {command}" for command in kit.current().steps(steps)))
    click.get_current_context().exit(0 if result.validated else NOT_VALIDATED)


@evaluators.command()
@click.argument("evaluator", metavar="EVALUATOR_ID")
@click.option("--by", metavar="NAME", help="Who is retiring it. [default: your login name]")
@_common
def retire(evaluator: str, by: str | None, store: str | None, judges: str, as_json: bool) -> None:
    """Stop trusting a judge, and any validated with it. Its labels stay."""
    result = core.retire_evaluator(evaluator, by=by, store=store, judges=judges)
    if as_json:
        kit.show_json(result)
    else:
        say(f"{result.criterion} ({result.evaluator}): {result.summary} Commit {judges}.")


def _with_policy(result: core.Validation) -> core.Validation:
    """The next attempt must be held to the same bars."""
    also = result.also and _with_policy(result.also)
    return result.model_copy(update={"commands": kit.current().steps(result.steps), "also": also})


def _account(result: core.Validation) -> Iterator[str]:
    judge = f", judged by {', '.join(result.judges)}" if result.judges else ""
    yield f"{result.criterion} ({result.evaluator}){judge}"
    if measured := result.measurement:
        runs = " and ".join(run.name for run in result.checked_on)
        blank = f", {measured.unlabelled:,} of them blank" if measured.unlabelled else ""
        people = [result.labellers.summary] if result.labellers else []
        yield f"  Checked on {kit.counted(measured.labels, 'sampled case')} from {runs}{blank}."
        yield from (
            f"  {line}".rstrip() for line in (*_figures(measured), *people, *measured.caveats)
        )
        yield "Validated." if result.validated else "Not validated."
        yield from (f"  {line}" for line in (*measured.shortfalls, measured.advice) if line)
        if result.still_trusted:
            yield "  Gates still rely on its earlier validation, until this sample is complete."
    else:
        yield "Not validated: it has no labelled sample yet."


def _in_brief(measured: kit.Measurement | None) -> str:
    if measured is None:
        return "-"
    figures = {
        "agreement": measured.agreement and measured.agreement.text,
        "concordance": measured.concordance and measured.concordance.text,
        "kappa": measured.kappa is not None and f"{measured.kappa:z.2f}",
        "bias": measured.bias and measured.bias.text,
    }
    return ", ".join(f"{name} {text}" for name, text in figures.items() if text)


def _figures(measured: kit.Measurement) -> Iterator[str]:
    bar, above = f"The low end must reach {100 * measured.bar:g}%.", "scores higher"
    if cells := measured.table:
        rows = [
            ("Judge passed", cells.both_pass, cells.judge_only),
            ("Judge failed", cells.people_only, cells.both_fail),
        ]
        yield from ("", *table([("Cases", "People passed", "People failed"), *rows]), "")
        above = "passes more answers"
    if choices := measured.preferences:
        headings = ["Cases", *(f"People: {word}" for word in choices)]
        counts = [(f"Judge: {word}", *row.values()) for word, row in choices.items()]
        yield from ("", *table(counts, headings), "")
        above = "favours the candidate more"
    if measured.agreement:
        yield f"Agreement: {measured.agreement.text}. {bar}"
    if measured.kappa is not None:
        yield f"Kappa: {measured.kappa:z.2f}. Chance agreement is 0, and full agreement is 1."
    if measured.concordance:
        pairs = kit.counted(measured.pairs or 0, "pair")
        yield f"Concordance: {measured.concordance.text}. {bar}"
        yield f"That is how often it scores a good answer better than a bad one, in {pairs}."
    if measured.bias:
        yield f"Bias: {measured.bias.text}. Above zero, it {above} than people do."
    if (failures := measured.failures) is not None:
        found = "where people chose the baseline" if choices else "that people found"
        yield f"Failures caught: {measured.failures_caught:,} of the {failures:,} {found}."
    if measured.sharpness:
        yield f"Sharpness: {measured.sharpness.text}. That much of a true change shows."


@core.hookimpl
def oloproof_command() -> click.Command:
    return evaluators
