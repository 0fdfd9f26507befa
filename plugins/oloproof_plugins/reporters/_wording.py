"""The plain sentences that reporters share. They hold users' names, so each must escape them."""

from collections.abc import Sequence

from oloproof_core import JudgeStanding, Report
from oloproof_core.kit import Decision, Metric, counted

OUTCOMES = {
    "PASS": "established",
    "FAIL": "failed",
    "INSUFFICIENT_EVIDENCE": "not established",
    "MANUAL_REVIEW": "needs a person's review",
}


def listed(names: Sequence[str], total: int | None = None, most: int = 5) -> str:
    more = (total or len(names)) - len(names[:most])
    words = [*names[:most], f"{more:,} more"] if more else list(names)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def movement(metric: Metric) -> str:
    """`better`, `worse` or `unclear`, for a change."""
    if metric.lower <= 0 <= metric.upper:
        return "unclear"
    return "better" if (metric.lower > 0) == (metric.better == "higher") else "worse"


def is_it_real(report: Report) -> str:
    level = f"{100 * report.confidence_level:g}%"
    approximate = not all(metric.guaranteed for metric in report.metrics)
    caveat = " The method is approximate, so it may be too sure." if approximate else ""
    if not report.compares:
        return f"One run cannot show a change. Its ranges hold at {level} confidence.{caveat}"
    better, worse, unclear = (
        [metric.criterion for metric in report.metrics if movement(metric) == way]
        for way in ("better", "worse", "unclear")
    )
    if not better and not worse:
        each = "the change" if len(unclear) == 1 else "every change"
        return f"Not established: at {level} confidence, {each} could be noise.{caveat}"
    moved = [
        f"{listed(names)} got {way}"
        for names, way in ((worse, "worse"), (better, "better"))
        if names
    ]
    rest = f" The change in {listed(unclear)} could be noise." if unclear else ""
    answer = "Partly" if unclear else "Yes"
    return f"{answer}, by these scores: at {level} confidence, {'; '.join(moved)}.{rest}{caveat}"


def can_you_trust_the_judge(report: Report) -> str:
    judged = [judge for judge in report.judges if judge.status != "deterministic"]
    trusted = [judge.criterion for judge in judged if judge.trusted]
    if any(decision.reason == "people_contradict_judge" for decision in report.decisions):
        return "Not on this candidate: people's labels do not bear the judge out."
    if not judged:
        return "There is none to trust: code scored every criterion."
    if len(trusted) == len(judged):
        return "Yes: it was validated against people's labels."
    if report.judge_check is False:
        return "The check is off in this policy, so the judge's scores are taken at their word."
    if trusted:
        return f"Only on {listed(trusted)}."
    if all(judge.status in ("unchecked", "labelled") for judge in judged):
        return "Not yet known: it has not been validated against people's labels."
    return "No: it is not validated."


def counts(metric: Metric) -> str:
    known = f"{metric.scored} scored" if metric.paired is None else f"{metric.paired} paired"
    return f"{known} · {metric.missing} missing · {metric.excluded} excluded"


def means(metric: Metric) -> str:
    return f"{metric.amount(metric.baseline_mean)} → {metric.amount(metric.candidate_mean)}"


def moves(metric: Metric) -> str:
    return (
        f"{metric.improved:,} improved, {metric.worsened:,} worsened, {metric.unchanged:,} stayed"
    )


def how_counted(metric: Metric) -> list[str]:
    """What a reader must know to read the figure, where there is anything."""
    facts = ["Lower is better."] if metric.better == "lower" else []
    if metric.repeats > 1:
        facts.append(f"{metric.repeats} tries a case are averaged, and each case counts once.")
    if metric.incomplete:
        facts.append(
            f"Tries missing from {counted(metric.incomplete, 'case')} are taken at their worst."
        )
    if metric.clusters is not None:
        over_cases = metric.amount(metric.mean_over_cases, change=metric.paired is not None)
        facts.append(
            f"This is a mean over {counted(metric.clusters, 'cluster')}, each counted once; "
            f"over cases it is {over_cases}."
        )
    return facts


def missing_cases(metric: Metric, most: int = 5) -> str:
    return f"Missing, and taken at their worst: {listed(metric.missing_ids, metric.missing, most)}."


def largest_drops(metric: Metric, most: int = 3) -> str:
    return ", ".join(drop.case_id for drop in metric.largest_drops[:most])


def why(decision: Decision, report: Report) -> str:
    """The reason and the advice, with the rule's own figures where they are not the metric's."""
    scope = [
        *(["by people's labels"] if decision.basis == "people" else []),
        *([f"on cases matching {decision.cases}"] if decision.cases is not None else []),
        *(["for the candidate alone"] if report.compares and not decision.compares else []),
    ]
    own = (
        f"{decision.text} {' '.join(scope)} ({counted(decision.support, 'case')})." if scope else ""
    )
    return " ".join(filter(None, [own, decision.explanation or decision.reason, decision.advice]))


def judge_title(judge: JudgeStanding) -> str:
    return (
        f"{judge.criterion}, judged by {listed(judge.judges)}" if judge.judges else judge.criterion
    )


def next_commands(report: Report, most: int = 3) -> list[str]:
    """Commands for the first few judges that rules rest on; without a policy, for any."""
    ruled = {d.metric for d in report.decisions if d.basis == "judge"}
    recipes = [d.commands for d in report.decisions] + [
        judge.commands for judge in report.judges if judge.criterion in ruled or not report.gate
    ]
    distinct = dict.fromkeys(tuple(commands) for commands in recipes if commands)
    return [command for commands in list(distinct)[:most] for command in commands]


def asides(report: Report) -> list[str]:
    lone = report.not_compared
    return [
        *([f"Not compared, being in one file only: {listed(lone, most=20)}."] if lone else []),
        *report.notes,
    ]


def gate_line(report: Report) -> str:
    if report.gate is None:
        return "No policy, so nothing was decided. Add --policy to gate a release."
    return f"Gate: {report.gate.outcome} (exit {report.gate.exit_code})"
