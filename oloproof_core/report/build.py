"""Puts the gate's facts and their sentences together into a report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from oloproof_core import registry
from oloproof_core.gate.context import Context
from oloproof_core.gate.decide import Verdict, outcome
from oloproof_core.interface import current
from oloproof_core.judges.next_steps import steps_to_trust
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.judges import describe_standing
from oloproof_core.report.metrics import describe_metrics
from oloproof_core.report.results import (
    IDS_LISTED,
    ROLES,
    Decision,
    Gate,
    PluginUsed,
    PolicyUsed,
    Report,
    RunSummary,
    Skipped,
)
from oloproof_core.scores.run import Run
from oloproof_core.wording import verdicts as words
from oloproof_core.wording.figures import Units
from oloproof_core.wording.notes import notes


def build_report(contexts: Sequence[Context], verdicts: Sequence[Verdict]) -> Report:
    """One context for each policy. The criteria are described under the first."""
    first, names = contexts[0], _policy_names(contexts)
    landmarks: dict[str, list[float | None]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.rule.compares == (len(first.runs) == 2):
            landmarks[verdict.rule.metric] += verdict.goal or ()
    gate = None
    if verdicts:
        result, exit_code = outcome(verdicts)
        gate = Gate(outcome=result, exit_code=exit_code)
    return Report(
        runs=summaries(first.runs),
        confidence_level=first.policy.confidence_level,
        metrics=describe_metrics(contexts, landmarks),
        not_compared=first.pairing.not_compared,
        policies=[_policy(context, names[context]) for context in contexts] if gate else [],
        decisions=[_decision(verdict, names[verdict.context]) for verdict in verdicts],
        not_decided=[
            Skipped(rule=rule.id, metric=rule.metric, kind=rule.kind, policy=names[context])
            for context in contexts
            for rule in context.skipped
        ],
        judges=[_least_trusted(contexts, name) for name in first.paired],
        judge_check=any(c.policy.require_validated_evaluators for c in contexts) if gate else None,
        gate=gate,
        notes=notes(names),
        plugins=_plugins(contexts),
    )


def summaries(runs: Sequence[Run]) -> list[RunSummary]:
    """Each run with its role."""
    return [
        RunSummary(id=run.id, name=run.name, tool=run.tool, role=role, cases=len(run.case_ids))
        for run, role in zip(runs, ROLES[len(runs)], strict=True)
    ]


def _policy_names(contexts: Sequence[Context]) -> dict[Context, str]:
    names = [context.policy.name for context in contexts]
    return {
        context: name if names.count(name) == 1 else f"{name} ({number})"
        for number, (context, name) in enumerate(zip(contexts, names, strict=True), 1)
    }


def _policy(context: Context, name: str) -> PolicyUsed:
    policy, excluded = context.policy, context.pairing.exclusions
    return PolicyUsed(
        name=name,
        confidence_level=policy.confidence_level,
        method=policy.interval,
        judge_check=policy.require_validated_evaluators,
        excluded=len(excluded),
        excluded_ids=excluded[:IDS_LISTED],
    )


def _decision(verdict: Verdict, policy: str) -> Decision:
    rule, evidence = verdict.rule, verdict.evidence
    shown = evidence.statistic.bounded(evidence.method, evidence.level)
    return Decision(
        rule=rule.id,
        policy=policy,
        metric=rule.metric,
        kind=rule.kind,
        terms=words.terms(verdict),
        state=verdict.state,
        reason=verdict.reason,
        explanation=words.explanation(verdict),
        advice=words.advice(verdict),
        cases_needed=verdict.needs.cases if verdict.needs else None,
        steps=list(verdict.steps),
        commands=current().commands(verdict.steps),
        blocks=verdict.blocks,
        compares=rule.compares,
        basis=rule.basis,
        cases=rule.cases,
        **shown._asdict(),
        text=Units.of(evidence.criterion, rule.compares).interval(shown, verdict.goal or ()),
        goal=verdict.goal,
        support=evidence.scored,
        missing=evidence.missing,
    )


def _least_trusted(contexts: Sequence[Context], criterion: str) -> JudgeStanding:
    """Among the policies that have a rule on the criterion, or else under the first."""
    ruling = [c for c in contexts if any(rule.metric == criterion for rule in c.rules)]
    context = min(ruling or contexts[:1], key=lambda one: one.judges[criterion].trusted)
    judge, runs = context.judges[criterion], {r.id: r.criteria.values() for r in context.runs}
    steps = steps_to_trust(judge, context.histories, context.pairing.criteria, runs)
    return describe_standing(judge, steps)


def _plugins(contexts: Sequence[Context]) -> list[PluginUsed]:
    methods = [context.method.plugin for context in contexts]
    kinds = dict.fromkeys(rule.kind for context in contexts for rule in context.rules)
    used = [*methods, *(registry.load("rule", kind) for kind in kinds)]
    return [
        PluginUsed(**{key: value for key, value in asdict(info).items() if key != "error"})
        for info in dict.fromkeys(plugin.info for plugin in used)
    ]
