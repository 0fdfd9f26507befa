"""Lists, validates and retires evaluators."""

from dataclasses import dataclass, field

from oloproof_core.errors import OloproofError, printable, quote_name, suggest
from oloproof_core.interface import Step, command
from oloproof_core.judges.attempts import attempt
from oloproof_core.judges.evaluator import Evaluator, score_served, verdict_serving
from oloproof_core.judges.events import Attempted, Retired
from oloproof_core.judges.history import Histories, History
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.judges.measurement import bars_of
from oloproof_core.judges.next_steps import steps_to_trust
from oloproof_core.judges.standing import Standing, standing
from oloproof_core.labels.recording import Recorder, recording
from oloproof_core.policy.metrics import under_policy
from oloproof_core.policy.settings import Policy, PolicyLike, load_policy
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.judges import describe_standing
from oloproof_core.report.label_results import Validation
from oloproof_core.report.validation import describe_attempt
from oloproof_core.scores.run import Criterion
from oloproof_core.store.imports import RunInfo
from oloproof_core.store.runs import RunStore, StoreLike
from oloproof_core.wording.judges import finding_summary, retired_too


@dataclass
class _Known:
    criterion: Criterion
    beside: dict[str, Criterion]
    """The criteria among which its verdict or score would be."""
    runs: list[RunInfo] = field(default_factory=list)

    def under(self, policy: Policy) -> Criterion:
        return under_policy({self.criterion.name: self.criterion}, policy)[self.criterion.name]

    def steps(self, judge: Standing, histories: Histories) -> list[Step]:
        latest = {run.id: run.criteria for run in self.runs[-1:]}
        return steps_to_trust(judge, histories, self.beside, latest)


def list_evaluators(
    *,
    policy: PolicyLike | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile | None = DEFAULT_JUDGES,
) -> list[JudgeStanding]:
    """Every evaluator of a stored run or in the judges file, and where it stands."""
    settings, histories = load_policy({} if policy is None else policy), Histories.read(judges)
    return [_standing(known, histories, settings) for known in _known(store, histories).values()]


def validate_evaluator(
    evaluator: str,
    *,
    by: str,
    policy: PolicyLike | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> Validation:
    """Measure a judge on its sample and record the attempt. `X_passed` tries `X` as well."""
    settings = load_policy({} if policy is None else policy)
    with recording(judges, by) as recorder:
        everyone = _known(store, recorder.histories)
        known = _find(evaluator, everyone)
        result = _attempt(known, recorder, settings)
        if score := score_served(known.criterion, known.beside):
            history = recorder.histories[Evaluator.of(score)]
            retired = history.retirement
            # A score that was retired by its own name comes back only by its own name.
            if history.samples and (not retired or retired.along_with == result.evaluator):
                also = _attempt(everyone[history.evaluator.id], recorder, settings)
                return result.model_copy(update={"also": also})
        return result


def retire_evaluator(
    evaluator: str,
    *,
    by: str | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> JudgeStanding:
    """Stop trusting a judge, and any validated with it, until validated again. Labels stay."""
    with recording(judges, by) as recorder:
        histories = recorder.histories
        known = _find(evaluator, _known(store, histories))
        named, partner = Evaluator.of(known.criterion), _retires_with(known, histories)
        recorder.add(Retired, named)
        result = _standing(known, histories, Policy())
        if partner is None:
            return result
        recorder.add(Retired, partner.evaluator, along_with=named.id)
        summary = f"{result.summary} {retired_too(partner.evaluator.criterion)}"
        return result.model_copy(update={"summary": summary})


def _retires_with(known: _Known, histories: Histories) -> History | None:
    """Its verdict or score, if one attempt validated both or could do so on another branch."""
    score = score_served(known.criterion, known.beside)
    other = score or verdict_serving(known.criterion, known.beside)
    if other is None or (partner := histories[Evaluator.of(other)]).retirement:
        return None
    acts = {(one.by, one.at) for one in histories[Evaluator.of(known.criterion)].attempts}
    together = any(one.validated and (one.by, one.at) in acts for one in partner.attempts)
    return partner if together or (score and partner.samples and not partner.validation) else None


def _standing(known: _Known, histories: Histories, policy: Policy) -> JudgeStanding:
    judge = standing(known.under(policy), histories, policy)
    return describe_standing(judge, known.steps(judge, histories))


def _attempt(known: _Known, recorder: Recorder, policy: Policy) -> Validation:
    criterion, histories = known.under(policy), recorder.histories
    tried = attempt(criterion, histories[Evaluator.of(criterion)], policy)
    recorder.add(
        Attempted,
        tried.history.evaluator,
        validated=tried.trusted,
        bars=bars_of(policy),
        better=criterion.better,
        summary=finding_summary(tried.finding) if tried.finding else "no labelled sample",
    )
    trusted = tried.trusted or standing(criterion, histories, policy).status == "validated"
    return describe_attempt(tried, known.steps(tried, histories), trusted=trusted)


def _known(store: StoreLike | None, histories: Histories) -> dict[str, _Known]:
    known: dict[str, _Known] = {}
    families: dict[str, dict[str, Criterion]] = {}
    for key, history in histories.by_id.items():
        e, better = history.evaluator, history.samples[-1].better if history.samples else None
        family = families.setdefault(str(e.instruments), {})
        family[e.criterion] = Criterion(e.criterion, e.kind, e.low, e.high, better, e.judges)
        known[key] = _Known(family[e.criterion], family)
    for run in RunStore.of(store).list():
        beside = {criterion.name: criterion for criterion in run.criteria}
        for criterion in run.criteria:
            if criterion.judges and criterion.kind != "amount":
                found = known.setdefault(Evaluator.of(criterion).id, _Known(criterion, beside))
                found.runs.append(run)
    return dict(sorted(known.items(), key=lambda item: item[1].criterion.name))


def _described(evaluator_id: str, criterion: Criterion) -> str:
    return printable(", ".join(map(str, (evaluator_id, criterion.name, *criterion.judges[:3]))))


def _find(reference: str, known: dict[str, _Known]) -> _Known:
    prefixes = (reference, f"ev_{reference}") if reference else ()
    found = [key for key in known if known[key].criterion.name == reference] or [
        key for key in known if key.startswith(prefixes)
    ]
    if len(found) > 1:
        choices = "; ".join(_described(key, known[key].criterion) for key in found[:10])
        raise OloproofError(
            f"{quote_name(reference)} is ambiguous. Give one of these ids: {choices}."
        )
    if not found:
        hint = suggest(reference, {item.criterion.name for item in known.values()})
        raise OloproofError(
            f"no evaluator {quote_name(reference)}. {hint} See {command('evaluators list')}."
        )
    return known[found[0]]
