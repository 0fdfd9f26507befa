"""Puts the gate's facts and their sentences together into a report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from oloproof_core import registry
from oloproof_core.gate.context import Context
from oloproof_core.gate.decide import Verdict, is_settled, outcome
from oloproof_core.interface import current
from oloproof_core.judges.next_steps import steps_to_trust
from oloproof_core.report.changes import Changes
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.judges import describe_standing
from oloproof_core.report.measures import bounded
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
    Stage,
)
from oloproof_core.scores.run import Run
from oloproof_core.wording import verdicts as words
from oloproof_core.wording.figures import Units
from oloproof_core.wording.notes import notes


def build_report(
    contexts: Sequence[Context], verdicts: Sequence[Verdict], by: Sequence[str] = ()
) -> Report:
    """One context for each policy. The criteria are described under the first."""
    first, names = contexts[0], _policy_names(contexts)
    landmarks: dict[str, list[float | None]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.evidence.statistic is verdict.context.overall[verdict.rule.metric]:
            landmarks[verdict.rule.metric] += verdict.goal or ()
    gate = None
    if verdicts:
        result, exit_code = outcome(verdicts)
        gate = Gate(outcome=result, exit_code=exit_code)
    described = {name: context for context in contexts[::-1] for name in context.paired}
    described = dict(sorted(described.items()))
    report = Report(
        runs=summaries(first.runs),
        confidence_level=first.policy.confidence_level,
        metrics=describe_metrics(described, contexts, landmarks, by),
        not_compared=first.pairing.not_compared,
        policies=[_policy(context, names[context]) for context in contexts] if gate else [],
        decisions=[_decision(verdict, names[verdict.context]) for verdict in verdicts],
        not_decided=[
            Skipped(rule=rule.id, metric=rule.metric, kind=rule.kind, policy=names[context])
            for context in contexts
            for rule in context.skipped
        ],
        judges=[_least_trusted(contexts, name) for name in described],
        judge_check=any(c.policy.require_validated_evaluators for c in contexts) if gate else None,
        stage=_stage(verdicts),
        gate=gate,
        notes=notes(names),
        plugins=_plugins(contexts),
    )
    report._changes = Changes.of(described)
    return report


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
        new_cases=policy.new_cases,
    )


def _decision(verdict: Verdict, policy: str) -> Decision:
    rule, evidence = verdict.rule, verdict.evidence
    shown = evidence.statistic.bounded(evidence.method, verdict.context.level)
    return Decision(
        rule=rule.id,
        policy=policy,
        metric=rule.metric,
        kind=rule.kind,
        terms=words.terms(verdict),
        state=verdict.state,
        by_scores=verdict.alone.state,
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
        where={tag: list(values) for tag, values in rule.where.items()},
        statistic=words.statistic_name(rule),
        figures=verdict.alone.figures,
        **bounded(shown, Units.of(evidence.criterion, rule.compares), verdict.goal or ()),
        goal=verdict.goal,
        support=evidence.scored,
        missing=evidence.missing,
    )


def _stage(verdicts: Sequence[Verdict]) -> Stage | None:
    context = next((verdict.context for verdict in verdicts if verdict.context.stages), None)
    if context is None or (stages := context.stages) is None:
        return None
    return Stage(
        attempt=stages.attempt,
        number=stages.reached + 1,
        out_of=stages.last + 1,
        cases=int((stages.within & (stages.of_case >= 0)).sum()),
        cases_saved=int((~stages.within).sum()),
        confidence_level=context.level,
        settled=is_settled(verdicts),
    )


def _least_trusted(contexts: Sequence[Context], criterion: str) -> JudgeStanding:
    """Among the policies that have a rule on the criterion, or else under the first."""
    ruling = [c for c in contexts if any(rule.metric == criterion for rule in c.rules)]
    context = min(ruling or contexts[:1], key=lambda one: one.judges[criterion].trusted)
    runs = {run.id: run.criteria.values() for run in context.pairing.runs_with(criterion)}
    judge = context.judges[criterion]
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
