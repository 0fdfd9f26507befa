"""`oloproof evaluators`: where each judge stands."""

from __future__ import annotations

from collections.abc import Iterator

import click

import oloproof_core as core
from oloproof_core import kit
from oloproof_core.kit import say, table

NOT_VALIDATED = 3

_common = kit.options(kit.store_option, kit.judges_option, kit.json_option)
_policy_option = click.option("--policy", metavar="FILE", help="Use this policy's bars.")


@click.group()
def evaluators() -> None:
    """List, validate and retire judges."""


@evaluators.command("list")
@_policy_option
@_common
def list_(policy: str | None, store: str | None, judges: str, as_json: bool) -> None:
    """List the evaluators of stored runs and of the judges file."""
    found = core.list_evaluators(policy=policy, store=store, judges=judges)
    rows = [
        (j.evaluator, j.criterion, ", ".join(j.judges) or "-", j.labels, j.status) for j in found
    ]
    if as_json:
        kit.show_json(found)
    elif rows:
        say(*table(rows, ["ID", "CRITERION", "JUDGE", "LABELS", "STATUS"]))
    else:
        say("No evaluators yet. `oloproof scores import FILE` brings in a run's.")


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
        yield f"  Checked on {kit.counted(measured.labels, 'sampled case')} from {runs}{blank}."
        yield from (f"  {line}".rstrip() for line in (*_figures(measured), *_caveats(measured)))
        yield "Validated." if result.validated else "Not validated."
        yield from (f"  {line}" for line in (*measured.shortfalls, measured.advice) if line)
        if result.still_trusted:
            yield "  Gates still rely on its earlier validation, until this sample is complete."
    else:
        yield "Not validated: it has no labelled sample yet."


def _figures(measured: kit.Measurement) -> Iterator[str]:
    bar = f"The low end must reach {100 * measured.bar:g}%."
    if (cells := measured.table) and measured.agreement and measured.bias:
        rows = [
            ("Judge passed", cells.both_pass, cells.judge_only),
            ("Judge failed", cells.people_only, cells.both_fail),
        ]
        yield from ("", *table([("Cases", "People passed", "People failed"), *rows]), "")
        yield f"Agreement: {measured.agreement.text}. {bar}"
        yield f"Bias: {measured.bias.text}. Above zero, it passes more answers than people do."
        caught, failures = measured.failures_caught, measured.failures
        yield f"Failures caught: {caught:,} of the {failures:,} that people found."
        if measured.sharpness:
            yield f"Sharpness: {measured.sharpness.text}. That much of a true change shows."
    elif measured.concordance:
        pairs = kit.counted(measured.pairs or 0, "pair")
        yield f"Concordance: {measured.concordance.text}. {bar}"
        yield f"That is how often it scores a good answer better than a bad one, in {pairs}."


def _caveats(measured: kit.Measurement) -> Iterator[str]:
    stricter = f", raised because this is look {measured.look}" if measured.look > 1 else ""
    yield f"Each [range] holds the truth with {100 * measured.level:.6g}% confidence{stricter}."
    if measured.tied:
        yield f"Labellers tied on {kit.counted(measured.tied, 'case')}. The earliest label stood."
    if measured.changed:
        changed = kit.counted(measured.changed, "label")
        yield f"{changed} changed after the judge was measured. A change never counts for it."


@core.hookimpl
def oloproof_command() -> click.Command:
    return evaluators
