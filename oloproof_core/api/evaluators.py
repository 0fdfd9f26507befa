"""Lists, validates and retires evaluators."""

from dataclasses import dataclass, field

from oloproof_core.errors import OloproofError, printable, quote, suggest
from oloproof_core.judges.evaluator import Evaluator, score_served
from oloproof_core.judges.events import Attempted, Retired
from oloproof_core.judges.history import Histories
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.record import DEFAULT_JUDGES, JudgesFile, appending
from oloproof_core.judges.standing import standing
from oloproof_core.judges.suggestions import next_commands
from oloproof_core.labels.drawing import Additions
from oloproof_core.policy.metrics import under_policy
from oloproof_core.policy.settings import Policy, PolicyLike, load_policy
from oloproof_core.report.judge_results import JudgeStanding, Validation, checked_runs
from oloproof_core.scores.run import Criterion
from oloproof_core.store.imports import RunInfo
from oloproof_core.store.runs import RunStore, StoreLike


@dataclass
class _Known:
    criterion: Criterion
    beside: dict[str, Criterion]
    """The criteria among which its verdict or score would be."""
    runs: list[RunInfo] = field(default_factory=list)

    def under(self, policy: Policy) -> Criterion:
        return under_policy({self.criterion.name: self.criterion}, policy)[self.criterion.name]


def list_evaluators(
    *,
    policy: PolicyLike | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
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
    with appending(judges) as (events, added):
        additions = Additions(events, added, by)
        everyone = _known(store, additions.histories)
        known = _find(evaluator, everyone)
        result = _attempt(known, additions, settings)
        if score := score_served(known.criterion, known.beside):
            history = additions.histories[Evaluator.of(score)]
            if history.samples and not history.retirement:
                also = _attempt(everyone[history.evaluator.id], additions, settings)
                return result.model_copy(update={"also": also})
        return result


def retire_evaluator(
    evaluator: str,
    *,
    by: str | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> JudgeStanding:
    """Stop trusting a judge until someone validates it again. Its labels stay."""
    with appending(judges) as (events, added):
        additions = Additions(events, added, by)
        known = _find(evaluator, _known(store, additions.histories))
        additions.add(Retired, Evaluator.of(known.criterion))
        return _standing(known, additions.histories, Policy())


def _standing(known: _Known, histories: Histories, policy: Policy) -> JudgeStanding:
    return standing(known.under(policy), histories, policy, known.runs[-1:], known.beside)


def _attempt(known: _Known, additions: Additions, policy: Policy) -> Validation:
    criterion, bars = known.under(policy), bars_of(policy)
    histories = additions.histories
    history = histories[Evaluator.of(criterion)]
    measured = None
    if history.samples:
        measured = measure(history, history.samples, bars, criterion.better, history.next_look)
    validated = measured is not None and measured.passes
    summary = measured.summary if measured else "no labelled sample"
    additions.add(
        Attempted,
        history.evaluator,
        validated=validated,
        bars=bars,
        better=criterion.better,
        summary=summary,
    )
    commands = next_commands(criterion, known.beside, histories, known.runs[-1:], measured)
    return Validation(
        evaluator=history.evaluator.id,
        criterion=criterion.name,
        judges=[str(judge) for judge in criterion.judges if any(judge)],
        validated=validated,
        still_trusted=not validated and _standing(known, histories, policy).status == "validated",
        checked_on=checked_runs(history.samples),
        measurement=measured,
        commands=[] if validated else commands,
    )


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
            if criterion.judges:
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
        raise OloproofError(f"{quote(reference)} is ambiguous. Give one of these ids: {choices}.")
    if not found:
        hint = suggest(reference, {item.criterion.name for item in known.values()})
        raise OloproofError(
            f"no evaluator {quote(reference)}. {hint} See `oloproof evaluators list`."
        )
    return known[found[0]]
