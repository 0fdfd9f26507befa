"""The typed result of a comparison: what `--json` prints and every reporter reads."""

import math
from collections.abc import Collection
from typing import Any, Literal

import polars as pl
from pydantic import Field, PrivateAttr

from oloproof_core import registry
from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError, quote
from oloproof_core.interface import Step
from oloproof_core.policy.rule import State
from oloproof_core.report.changes import Changes
from oloproof_core.report.judge_results import JudgeStanding, PeoplesFigure
from oloproof_core.scores.run import Better, Kind
from oloproof_core.stats.goal import Goal
from oloproof_core.wording.figures import Units

IDS_LISTED = 100
CASES_LISTED = 20

Role = Literal["baseline", "candidate", "run"]
ROLES: dict[int, tuple[Role, ...]] = {1: ("run",), 2: ("baseline", "candidate")}
Movement = Literal["better", "worse", "rose", "fell", "unclear"]


def movement_of(lower: float, upper: float, better: Better | None) -> Movement:
    """What an interval for a change shows."""
    if lower <= 0 <= upper:
        return "unclear"
    if better is None:
        return "rose" if lower > 0 else "fell"
    return "better" if (lower > 0) == (better == "higher") else "worse"


def _only_if_set(*, description: str) -> Any:
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


class RunSummary(Model):
    """A run, and its part in the comparison."""

    id: str
    name: str
    tool: str | None
    role: Role
    cases: int


class Drop(Model):
    """A case that moved the wrong way."""

    case_id: str
    baseline: float
    candidate: float


class Bin(Model):
    """Cases whose value, or change, is from `low` to `high`."""

    low: float
    high: float
    count: int


class Bounded(Model):
    """A figure with its interval. An end without a bound is None."""

    estimate: float | None
    lower: float | None
    upper: float | None
    text: str = Field(description="The estimate and its bounds, rounded outward for people.")

    @property
    def bounds(self) -> tuple[float, float]:
        """`lower` and `upper`, with infinity in place of None."""
        lower, upper = (math.inf if end is None else end for end in (self.lower, self.upper))
        return lower, upper

    def moved(self, better: Better | None) -> Movement:
        """What the interval shows, where the figure is a change."""
        return movement_of(*self.bounds, better)


class Measure(Model):
    """A further figure about a criterion: `median`, `p95`, `total`, `pass@4` or `pass^4`."""

    name: str
    baseline: Bounded | None
    candidate: Bounded
    change: Bounded | None


class Group(Bounded):
    """The cases with one value of a tag. A tag's intervals all hold together."""

    tag: str
    value: str = Field(description="Empty for the cases without the tag.")
    paired: int
    missing: int
    movement: Movement | None


class CaseTries(Model):
    """One case's scored tries in each run."""

    case_id: str
    baseline: list[float]
    candidate: list[float]
    text: str = Field(description="Such as `10 of 10 → 0 of 3`.")


class CaseList(Model):
    """Some cases, the clearest first."""

    count: int
    cases: list[CaseTries] = Field(description=f"The first {CASES_LISTED}.")


class CaseChanges(Model):
    """Every candidate try of a broken case is worse than every baseline try; fixed is the reverse.

    A flaky case is neither, and has both a pass and a fail in one run.
    """

    broken: CaseList
    fixed: CaseList
    flaky: CaseList
    broken_by_noise: float = Field(description="How many to expect if nothing had changed.")


class Preferences(Model):
    """The candidate's cases, by the sign of their mean over the orders of presentation."""

    wins: int
    ties: int
    losses: int
    with_several_orders: int
    orders_disagree: int


class Metric(Bounded):
    """A criterion's change, candidate minus baseline, or else one run's mean.

    For an amount it is the typical change as a fraction, or else the median.
    """

    criterion: str
    kind: Kind
    score_min: float
    score_max: float | None = Field(description="None for an amount.")
    better: Better | None = Field(description="None where the name leaves it in doubt.")
    is_change: bool
    movement: Movement | None = Field(description="Two runs: what holds for all criteria together.")
    movement_alone: Movement | None = Field(description="What its own interval shows.")
    paired: int | None = _only_if_set(description="Two runs: cases scored in both.")
    scored: int | None = _only_if_set(description="One run: cases scored.")
    missing: int
    excluded: int
    method: str
    guaranteed: bool
    evaluator: str
    baseline_mean: float | None = Field(description="Over the cases scored in both runs.")
    candidate_mean: float | None
    tries: list[int] = Field(description="Each run's number of tries at a case.")
    repeats: int = Field(description="The largest of those.")
    incomplete: int = Field(description="Counted cases with a try that is unscored or absent.")
    clusters: int | None = Field(description="If set, the estimate is a mean over this many.")
    mean_over_cases: float | None
    improved: int | None
    worsened: int | None
    unchanged: int | None
    rose: int | None
    fell: int | None
    largest_drops: list[Drop] = Field(description="Rises, unless higher is better.")
    missing_ids: list[str] = Field(description=f"The first {IDS_LISTED}.")
    new_cases: int = Field(description="Cases that only the candidate has.")
    new_ids: list[str] = Field(description=f"The first {IDS_LISTED}.")
    spread: list[Bin] = Field(description="For an amount, the bins are even on a log scale.")
    measures: list[Measure]
    groups: list[Group] = Field(description="By tag, the worst first.")
    cases: CaseChanges | None
    preferences: Preferences | None
    people: list[PeoplesFigure] = Field(description="For each run that has a labelled sample.")
    corrected: PeoplesFigure | None = Field(description="Of those, the candidate's pass rate.")

    def amount(self, value: float | None, *, change: bool = False) -> str:
        """A value, or a change, in this metric's units."""
        width = math.inf if self.score_max is None else self.score_max - self.score_min
        return Units.for_kind(self.kind, change, width).amount(value)


class Decision(Bounded):
    """A rule's state. Its figures are for the rule's own cases, and are never turned."""

    rule: str
    policy: str
    metric: str
    kind: str
    terms: str = Field(description="Its margin, threshold or limit, for people.")
    state: State
    by_scores: State = Field(description="Its state before any check of judge or evidence.")
    reason: str
    explanation: str
    advice: str | None = Field(description="What would settle an undecided rule.")
    cases_needed: int | None
    steps: list[Step] = Field(description="What would help settle it.")
    commands: list[str] = Field(description="Those steps as shell commands.")
    blocks: bool
    compares: bool
    basis: Literal["judge", "people"]
    cases: str | None
    where: dict[str, list[str]] = Field(description="The tags of its cases; its group under `by`.")
    statistic: str | None = Field(description="Such as `p95` or `pass^4`, if the rule names one.")
    figures: dict[str, float] = Field(description="The rule's own numbers.")
    goal: Goal | None = Field(description="The range that the interval must lie within to pass.")
    support: int
    missing: int


class Skipped(Model):
    """A rule that compares, where there was only one run."""

    rule: str
    policy: str
    metric: str
    kind: str


class PolicyUsed(Model):
    """A policy that decided, with the settings that matter most to a reader."""

    name: str
    confidence_level: float
    method: str
    judge_check: bool
    excluded: int
    excluded_ids: list[str] = Field(description=f"The first {IDS_LISTED}.")
    new_cases: Literal["missing", "leave_out"]


class Stage(Model):
    """How far through its stages the candidate was read."""

    attempt: str
    number: int
    out_of: int
    cases: int
    cases_saved: int = Field(description="The baseline's cases past this stage.")
    confidence_level: float = Field(description="Of this look, so that all hold together.")
    settled: bool = Field(description="No further stage is needed, or none is left.")


class Gate(Model):
    """What all the policies' rules come to."""

    outcome: Literal["ALLOW", "WARN", "BLOCK"]
    exit_code: Literal[0, 1, 3, 4]


class PluginUsed(Model):
    """A plugin that took part in deciding."""

    kind: str
    name: str
    package: str
    version: str


class Report(Model):
    """What `compare` returns, `oloproof schema report` describes and every reporter reads."""

    schema_version: Literal[1] = 1
    runs: list[RunSummary]
    confidence_level: float
    metrics: list[Metric]
    not_compared: list[str] = Field(description="Criteria in one file only, or with other checks.")
    policies: list[PolicyUsed]
    decisions: list[Decision]
    not_decided: list[Skipped]
    judges: list[JudgeStanding]
    judge_check: bool | None = Field(description="Whether rules need a validated judge.")
    stage: Stage | None
    gate: Gate | None
    notes: list[str]
    plugins: list[PluginUsed] = Field(description="The interval method and rules that decided.")

    _changes: Changes | None = PrivateAttr(default=None)

    @property
    def compares(self) -> bool:
        """Whether it reports a change, or else describes one run."""
        return any(metric.is_change for metric in self.metrics)

    def metric(self, criterion: str) -> Metric:
        """The figures of one criterion."""
        for metric in self.metrics:
            if metric.criterion == criterion:
                return metric
        raise KeyError(criterion)

    def movement(self, decision: Decision) -> Movement | None:
        """Which way the change that a rule reads went, whatever the rule's state."""
        if not decision.compares:
            return None
        metric = self.metric(decision.metric)
        same = metric.is_change and decision.bounds == metric.bounds
        return metric.movement if same else decision.moved(metric.better)

    def changes(self) -> pl.DataFrame:
        """A row for each criterion and case: its two values, its change and its tags."""
        if self._changes is None:
            raise OloproofError("a report read from JSON holds no values of single cases.")
        return self._changes.frame()

    def render(self, reporter: str = "text", *, colour: bool = False) -> str:
        """The report as any installed reporter writes it."""
        plugin = registry.load("reporter", reporter)
        kinds = reporter_kinds(plugin)
        for metric in self.metrics:
            if metric.kind not in kinds:
                raise plugin.fault(
                    f"does not list '{metric.kind}' in its `kinds`, so it could misread "
                    f"{quote(metric.criterion)}. Use another reporter, or update this one"
                )
        return plugin.call("oloproof_report", str, report=self, colour=colour)

    def assert_allowed(self) -> None:
        """For pytest: fail, with the report as the explanation, unless a policy allowed it."""
        __tracebackhide__ = True
        if self.gate is None:
            raise AssertionError("There was no policy, so nothing was decided. Pass policy=...")
        if self.gate.exit_code:
            blocking = ", ".join(f"{d.rule} ({d.reason})" for d in self.decisions if d.blocks)
            raise AssertionError(f"The gate is blocked by {blocking}.\n\n{self.render()}")

    def __eq__(self, other: object) -> bool:
        """One read from JSON equals the original, though it lacks the values of single cases."""
        return isinstance(other, Report) and self.__dict__ == other.__dict__

    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from oloproof_core.report.notebook import notebook_html

        return notebook_html(self)


def reporter_kinds(plugin: registry.Plugin) -> Collection[Kind]:
    """The kinds that a reporter says it can write. Others' figures mean something else."""
    return tuple(getattr(plugin.entry_point.load(), "kinds", ("pass_fail", "score")))


def reporter_for(suffix: str) -> str:
    """The installed reporter that writes files with this suffix, such as `.md`."""
    return registry.claimant(
        "reporter",
        likely=suffix.lower().removeprefix("."),
        claims=lambda plugin: (
            plugin.implements("oloproof_report_suffix")
            and plugin.call("oloproof_report_suffix", str) == suffix.lower()
        ),
        unclaimed="no reporter writes a file with that suffix. Use one such as .md or .html.",
    ).name


def report_schema() -> dict[str, Any]:
    """The JSON Schema of a report."""
    schema = Report.model_json_schema(mode="serialization")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
