"""`oloproof plan`: how many cases, or tries, each rule needs."""

from __future__ import annotations

import textwrap
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit

_USUAL_RULES = {
    "rules": [
        {"id": "nothing-drops", "metric": "pass_rate", "kind": "no_regression"},
        {"id": "within-5-points", "metric": "pass_rate", "kind": "non_inferiority", "margin": "5%"},
    ]
}


@click.command()
@click.argument("baseline", required=False)
@click.argument("candidate", required=False)
@click.option("--policy", metavar="FILE", help="The rules to plan for. A pilot needs one.")
@click.option("--cases", type=int, metavar="N", help="With no pilot: the size of the suite.")
@click.option("--pass-rate", metavar="P", help="With no pilot: the share of tries that pass.")
@click.option("--attempt", metavar="ID", help="For a pilot that stopped at a stage.")
@click.option(
    "--effect", metavar="X", help="The true gain to assume, or the drop to catch: 0.05 or 5%."
)
@click.option(
    "--power",
    default="80%",
    metavar="P",
    show_default=True,
    help="The chance of passing, or of catching the drop.",
)
@kit.import_options
@kit.json_option
@kit.store_option
@kit.judges_option
def plan(
    baseline: str | None,
    candidate: str | None,
    policy: str | None,
    cases: int | None,
    pass_rate: str | None,
    attempt: str | None,
    effect: str | None,
    power: str,
    as_json: bool,
    store: str | None,
    judges: str,
    **given: Any,
) -> None:
    """Say how many cases, or tries, each rule needs.

    It reads files or stored runs as a pilot, or else takes --cases and --pass-rate.
    """
    if baseline is not None and policy is None:
        raise click.UsageError("give --policy. `oloproof policy suggest` writes a first one.")
    if baseline is None and any(given.values()):
        raise click.UsageError("the options for reading a file need a pilot's files.")
    rules = kit.load_policy(_USUAL_RULES if policy is None else policy)
    inputs = [kit.file_or_run(name, store) for name in (baseline, candidate) if name is not None]
    runs = kit.read_runs(*inputs, policy=rules, **kit.import_arguments(given)) if inputs else []
    result = core.plan(
        *runs,
        policy=rules,
        effect=effect,
        power=power,
        judges=judges,
        cases=cases,
        pass_rate=pass_rate,
        attempt=attempt,
    )
    if as_json:
        kit.show_json(result)
        return
    for rule in result.rules:
        kit.say(_title(rule))
        kit.say(*(f"  {line}" for line in (rule.advice, rule.detectable_advice) if line))
    for note in result.notes:
        kit.say("", *textwrap.wrap(note, 96))


def _title(rule: core.RulePlan) -> str:
    read = f"{rule.statistic} of {rule.metric}" if rule.statistic else rule.metric
    tags = (
        f", where {tag} is {' or '.join(values) or 'not given'}"
        for tag, values in rule.where.items()
    )
    return f"{rule.rule} ({rule.kind} on {read}{''.join(tags)})"


@core.hookimpl
def oloproof_command() -> click.Command:
    return plan
