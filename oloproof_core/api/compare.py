"""`compare` and `plan`: what the command, Python and the web page all call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from oloproof_core import registry
from oloproof_core._util.model import Model
from oloproof_core.api.inputs import ROLES, read_runs
from oloproof_core.errors import OloproofError, counted, quote
from oloproof_core.gate.advice import Advisor, RulePlan
from oloproof_core.gate.context import Scene
from oloproof_core.gate.decide import decide_all, gate
from oloproof_core.judges.history import Histories
from oloproof_core.judges.record import DEFAULT_JUDGES, JudgesFile
from oloproof_core.judges.standing import standing
from oloproof_core.policy.rule import parse_amount
from oloproof_core.policy.settings import Policy, PolicyLike, load_policy
from oloproof_core.report.metrics import summarise
from oloproof_core.report.results import PluginUsed, Report, RunSummary, Skipped
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import Scores
from oloproof_core.scores.run import Run
from oloproof_core.stats.intervals import DEFAULT_METHOD
from oloproof_core.stats.sample_size import DEFAULT_POWER
from oloproof_core.store.runs import RunStore, StoreLike


class Plan(Model):
    schema_version: int = 1
    runs: list[RunSummary]
    confidence_level: float
    method: str
    power: float
    rules: list[RulePlan]


def compare(
    baseline: Scores,
    candidate: Scores | None = None,
    *,
    policy: PolicyLike | None = None,
    interval: str | None = None,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    store: StoreLike | None = None,
    names: Sequence[str] = (),
    tool: str | None = None,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
) -> Report:
    """Compare two runs, or describe one, and gate them if there is a policy.

    Nothing is written unless a store is given, and then only once there is a report.
    """
    if policy is not None and interval is not None:
        raise OloproofError("--interval is for a report without a policy. Set `interval` there.")
    settings = load_policy(policy) if policy is not None else None
    run_store = None if store is None else RunStore.of(store)
    runs = read_runs(
        baseline,
        candidate,
        names=names,
        tool=tool,
        importer=importer,
        options=options,
        select=select,
    )
    unruled = Policy.model_construct(interval=interval or DEFAULT_METHOD)
    report = _report(Scene(runs, settings or unruled, Histories.read(judges)), settings is not None)
    if run_store:
        run_store.save(*runs)
    return report


def plan(
    baseline: Scores,
    candidate: Scores | None = None,
    *,
    policy: PolicyLike,
    effect: float | str | None = None,
    power: float | str = DEFAULT_POWER,
    judges: JudgesFile | None = DEFAULT_JUDGES,
) -> Plan:
    """For each rule, the fresh sample that passes with this power, and what today's can detect.

    `effect` is the true gain to assume in place of the observed one, in the metric's units and
    positive when better. For a run rule it is the distance past the threshold.
    """
    if not 0 < (power := _amount("--power", power)) < 1:
        raise OloproofError("--power must be between 0 and 1, such as 0.8.")
    settings = load_policy(policy)
    scene = Scene(read_runs(baseline, candidate), settings, Histories.read(judges))
    scene.check_decidable()
    widest = max(scene.paired[rule.metric].criterion.width for rule in scene.rules)
    effect = None if effect is None else _amount("--effect", effect)
    if effect is not None and abs(effect) > widest:
        raise OloproofError("--effect is wider than the scale. For 5 points of a rate, write 0.05.")
    return Plan(
        runs=_summaries(scene.runs),
        confidence_level=settings.confidence_level,
        method=settings.interval,
        power=power,
        rules=[Advisor(scene, rule, power).plan(effect, detectable=True) for rule in scene.rules],
    )


def _amount(option: str, given: float | str) -> float:
    try:
        return parse_amount(given)
    except ValueError as error:
        raise OloproofError(f"{option}: {error}.") from None


def _report(scene: Scene, gated: bool) -> Report:
    policy, pairing = scene.policy, scene.pairing
    judges = {
        name: standing(criterion, scene.histories, policy, scene.runs, pairing.criteria)
        for name, criterion in pairing.criteria.items()
    }
    decisions = decide_all(scene, judges) if gated else []
    landmarks: dict[str, list[float | None]] = defaultdict(list)
    for decision in decisions:
        if decision.compares == (len(scene.runs) == 2):
            landmarks[decision.metric] += decision.goal or ()
    kinds = dict.fromkeys(rule.kind for rule in scene.rules)
    used = [scene.method.plugin, *(registry.load("rule", kind) for kind in kinds)]
    return Report(
        runs=_summaries(scene.runs),
        confidence_level=policy.confidence_level,
        metrics=[
            summarise(
                paired, pairing.case_ids, scene.method, policy.confidence_level, landmarks[name]
            )
            for name, paired in scene.paired.items()
        ],
        not_compared=pairing.not_compared,
        decisions=decisions,
        not_decided=[
            Skipped(rule=rule.id, metric=rule.metric, kind=rule.kind)
            for rule in policy.rules
            if rule.compares and len(scene.runs) == 1
        ],
        judges=list(judges.values()),
        judge_check=policy.require_validated_evaluators if gated else None,
        gate=gate(decisions, policy) if gated else None,
        notes=_notes(scene),
        plugins=[
            PluginUsed(**{key: value for key, value in asdict(p.info).items() if key != "error"})
            for p in used
        ],
    )


def _summaries(runs: Sequence[Run]) -> list[RunSummary]:
    return [
        RunSummary(id=run.id, name=run.name, tool=run.tool, role=role, cases=len(run.case_ids))
        for run, role in zip(runs, ROLES[len(runs)], strict=True)
    ]


def _notes(scene: Scene) -> list[str]:
    notes = list(dict.fromkeys(note for run in scene.runs for note in run.notes))
    if len(scene.runs) == 2 and scene.runs[0].id == scene.runs[1].id:
        notes.append("The two runs hold identical scores. Was the candidate really run?")
    if unknown := scene.pairing.unknown_exclusions:
        some = ", ".join(map(quote, unknown[:5]))
        notes.append(f"The policy excludes {counted(len(unknown), 'id')} that no file has: {some}.")
    return notes
