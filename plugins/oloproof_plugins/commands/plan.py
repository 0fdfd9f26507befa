"""`oloproof plan`: how many cases each rule needs."""

from pathlib import Path
from typing import Any

import click

import oloproof_core as core
from oloproof_core import kit


@click.command()
@click.argument("baseline")
@click.argument("candidate", required=False)
@click.option("--policy", required=True, metavar="FILE", help="The rules to plan for.")
@click.option(
    "--effect", metavar="X", help="Assume this true gain, such as 0.05 or 5%, not the observed one."
)
@click.option(
    "--power", default="80%", metavar="P", show_default=True, help="The chance of passing."
)
@kit.import_options
@kit.json_option
@kit.store_option
@kit.judges_option
def plan(
    baseline: str,
    candidate: str | None,
    policy: str,
    effect: str | None,
    power: str,
    as_json: bool,
    store: str | None,
    judges: str,
    **given: Any,
) -> None:
    """Say how many cases would settle each rule, from files or stored runs."""
    inputs = [
        name if _is_file(name) else core.RunStore(store).get(name)
        for name in (baseline, candidate)
        if name is not None
    ]
    runs = kit.read_runs(*inputs, **kit.import_arguments(given))
    result = core.plan(*runs, policy=policy, effect=effect, power=power, judges=judges)
    if as_json:
        kit.show_json(result)
        return
    for rule in result.rules:
        kit.say(f"{rule.rule} ({rule.kind} on {rule.metric})")
        kit.say(*(f"  {line}" for line in (rule.advice, rule.detectable_advice) if line))
    if result.method == "gaffke":
        kit.say(
            "",
            "Draw the sample afresh: topping up an undecided one and looking again doubles false",
            "passes. To keep adding cases, choose `interval: betting` from the start.",
        )


def _is_file(name: str) -> bool:
    """A mistyped `after.csv` is a missing file, but `gpt-4.1` may name a stored run."""
    return name == "-" or Path(name).exists() or Path(name).suffix[1:].isalpha()


@core.hookimpl
def oloproof_command() -> click.Command:
    return plan
