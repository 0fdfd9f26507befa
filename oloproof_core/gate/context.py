"""Everything that one policy's rules are decided on, and the only place that calls a rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING

from oloproof_core import registry
from oloproof_core.errors import OloproofError
from oloproof_core.gate.evidence import Evidence, NoGuarantee
from oloproof_core.gate.statistic import statistic_for, usual_statistic
from oloproof_core.judges.history import Histories
from oloproof_core.judges.standing import Standing, standing
from oloproof_core.pairing.align import Pairing, awaiting_criteria
from oloproof_core.policy.direction import direction, required_direction
from oloproof_core.policy.every_metric import for_each_metric
from oloproof_core.policy.patterns import matching
from oloproof_core.policy.rule import EVERY_METRIC, Rule, Ruling, check_amount
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.statistic import Statistic
from oloproof_core.stats.tries import Sample

if TYPE_CHECKING:
    from oloproof_core.gate.people import People

_WHAT_IT_READS = sorted(Rule.model_fields.keys() - {"id", "kind", "basis"})


class Context:
    """The runs, paired under a policy, with what is known of their judges."""

    def __init__(
        self, runs: Sequence[Run], policy: Policy, histories: Histories, attempt: str | None = None
    ) -> None:
        self.on_every_metric = [rule.id for rule in policy.rules if rule.metric == EVERY_METRIC]
        policy = for_each_metric(policy, runs[0])
        if attempt and policy.stages:
            if len(runs) == 1:
                raise policy.error(("stages",), "stages need a baseline and a candidate.")
            runs = awaiting_criteria(runs, policy, attempt)
        self.runs, self.policy, self.histories = runs, policy, histories
        self.method = Method(policy.interval)
        self.pairing = Pairing(runs, policy)
        self.stages = self.pairing.stages(attempt) if attempt and policy.stages else None
        overall = policy.confidence_level
        self.level = self.stages.level(overall) if self.stages else overall
        self.paired = {name: self.pairing.paired(name) for name in self.pairing.criteria}
        self.overall = {
            name: usual_statistic(paired.criterion, self._run_so_far(paired.compared))
            for name, paired in self.paired.items()
        }
        self._samples: dict[tuple[object, ...], Sample] = {}
        self._statistics: dict[tuple[object, ...], Statistic] = {}
        self.people = cache(self._people)
        self.rules: list[Rule] = []
        """One for each decision: a rule with `by` is here once for each group."""
        self.skipped: list[Rule] = []
        for rule in policy.rules:
            if rule.compares and not self.paired[rule.metric].is_change:
                self.skipped.append(rule)
            else:
                self._check(rule)
                self.rules += self._for_each_group(rule)

    @cached_property
    def judges(self) -> dict[str, Standing]:
        """Where each criterion's judge stands under this policy."""
        return {
            name: standing(criterion, self.histories, self.policy)
            for name, criterion in self.pairing.criteria.items()
        }

    @property
    def is_early(self) -> bool:
        """Whether the candidate has run only a stage before the last."""
        return self.stages is not None and self.stages.reached < self.stages.last

    def check_decidable(self) -> None:
        """A policy that decides nothing must not allow a release."""
        if not self.rules:
            cause = "compare two runs, and there is one" if self.policy.rules else "are missing"
            raise self.policy.error(
                ("rules",),
                f"no rule can be decided: its rules {cause}. Give a baseline and a candidate "
                "with a rule that compares them, or one run with a rule on its own values.",
            )

    def criterion(self, rule: Rule) -> Criterion:
        """The criterion that the rule reads."""
        return self.pairing.criteria[rule.metric]

    def evidence(self, rule: Rule) -> Evidence:
        """What the rule reads. Rules that read alike share work."""
        key = rule.compares, *(repr(getattr(rule, name)) for name in _WHAT_IT_READS)
        if key not in self._statistics:
            self._statistics[key] = self._statistic(rule, self._run_so_far(self._cases_of(rule)))
        return self._evidence(rule, self._statistics[key])

    def has_started(self, rule: Rule) -> bool:
        """Whether the stage reached holds any of the rule's cases."""
        return not self.stages or bool(self.stages.within[self._cases_of(rule).cases].any())

    def ask(self, rule: Rule, evidence: Evidence) -> Ruling:
        """The rule's own answer."""
        plugin = registry.load("rule", rule.kind)
        with self._about(rule), plugin.blamed(NoGuarantee):
            return plugin.expect(rule.decide(evidence), Ruling)

    def passes(self, rule: Rule, evidence: Evidence) -> bool:
        """Whether the rule's own answer is PASS."""
        return self.ask(rule, evidence).state == "PASS"

    def goal(self, rule: Rule) -> Goal | None:
        """The rule's goal for the change or mean as it is, whichever way is better."""
        plugin = registry.load("rule", rule.kind)
        with plugin.blamed():
            if (goal := rule.goal()) is None:
                return None
            goal = Goal(*(end if end is None else float(end) for end in plugin.expect(goal, Goal)))
        return goal.turned() if self.turns(rule) else goal

    def turns(self, rule: Rule) -> bool:
        """Whether the rule sees changes negated, because lower is better."""
        return rule.compares and not rule.tries and direction(self.criterion(rule)) == "lower"

    def involves_people(self, rule: Rule) -> bool:
        """Whether labels could bear on the rule. If not, the code for them is never imported."""
        return rule.basis == "people" or bool(self.histories.by_id)

    def runs_read_by(self, rule: Rule) -> Sequence[Run]:
        """Both runs, or the candidate alone."""
        return self.pairing.runs_with(rule.metric) if rule.compares else self.runs[-1:]

    def _people(self, metric: str) -> People:
        from oloproof_core.gate.people import People

        criterion, ids = self.pairing.criteria[metric], self.pairing.case_ids
        runs = self.pairing.runs_with(metric)
        return People(criterion, runs, ids, self.histories, self.policy, self.stages)

    def _cases_of(self, rule: Rule) -> Sample:
        """The rule's cases in the whole suite."""
        key = rule.metric, rule.compares, rule.cases, *rule.where.items()
        if key not in self._samples:
            self._samples[key] = self._select(rule)
        return self._samples[key]

    def _select(self, rule: Rule) -> Sample:
        paired, ids = self.paired[rule.metric], self.pairing.case_ids
        sample = paired.compared if rule.compares else paired.sample.alone()
        for tag, values in rule.where.items():
            with self._about(rule, "where"):
                sample = sample.where(self.pairing.tags.having(tag, values, sample.cases))
                if not len(sample.cases):
                    raise OloproofError("no case of this metric has all of these tags.")
        if rule.cases is not None:
            with self._about(rule, "cases"):
                sample = sample.where(matching(ids.gather(sample.cases), rule.cases))
        return sample

    def _run_so_far(self, sample: Sample) -> Sample:
        """The cases within the stage reached. If there are none, all of them, as missing."""
        if self.stages and (within := self.stages.within[sample.cases]).any():
            return sample.where(within)
        return sample

    def _statistic(self, rule: Rule, sample: Sample) -> Statistic:
        with self._about(rule):
            statistic = statistic_for(rule, self.criterion(rule), sample)
        overall = self.overall[rule.metric]
        return overall if statistic.is_same(overall) else statistic

    def _evidence(self, rule: Rule, statistic: Statistic) -> Evidence:
        judged = Evidence(
            self.criterion(rule), self.level, statistic, self.pairing, self.method, self.turns(rule)
        )
        return self.people(rule.metric).evidence(judged) if rule.basis == "people" else judged

    def _for_each_group(self, rule: Rule) -> list[Rule]:
        if rule.by is None:
            return [rule]
        cases = self._cases_of(rule).cases
        with self._about(rule, "by"):
            groups = self.pairing.tags.groups(rule.by, cases)
        return [
            rule.model_copy(update={"where": {**rule.where, rule.by: (value,)}}) for value in groups
        ]

    def _check(self, rule: Rule) -> None:
        """On all of the rule's cases, so that no small group or early stage is an error."""
        evidence = self._evidence(rule, self._statistic(rule, self._cases_of(rule)))
        goal = self.goal(rule)
        for option, value in rule.own_options.items():
            if isinstance(value, float):
                with self._about(rule, option):
                    check_amount(value, evidence.criterion, rule.compares)
        with self._about(rule), registry.load("rule", rule.kind).blamed():
            rule.check(evidence)
            # A goal that is the same either way round needs no direction.
            if rule.compares and (goal is None or goal != goal.turned()):
                required_direction(evidence.criterion)

    @contextmanager
    def _about(self, rule: Rule, key: str | None = None) -> Iterator[None]:
        """Give any error the rule's place in the policy."""
        try:
            yield
        except OloproofError as error:
            raise self.policy.rule_error(rule, key, str(error)) from error
