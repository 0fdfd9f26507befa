"""Everything that one policy's rules are decided on, and the only place that calls a rule."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

from oloproof_core import registry
from oloproof_core.errors import OloproofError
from oloproof_core.gate.evidence import Evidence, NoGuarantee
from oloproof_core.gate.people import People
from oloproof_core.judges.history import Histories
from oloproof_core.judges.measurement import bars_of
from oloproof_core.judges.standing import Standing, standing
from oloproof_core.pairing.align import Pairing
from oloproof_core.policy.direction import required_direction
from oloproof_core.policy.patterns import matching
from oloproof_core.policy.rule import Rule, Ruling, check_percent
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.statistic import Mean, Statistic


class Context:
    """The runs, paired under a policy, with what is known of their judges."""

    def __init__(self, runs: Sequence[Run], policy: Policy, histories: Histories) -> None:
        self.runs, self.policy, self.histories = runs, policy, histories
        self.method = Method(policy.interval)
        self.pairing = Pairing(runs, policy)
        self.paired = {name: self.pairing.paired(name) for name in self.pairing.criteria}
        self.overall: dict[str, Statistic] = {
            name: Mean(paired.sample) for name, paired in self.paired.items()
        }
        self.rules = [rule for rule in policy.rules if len(runs) == 2 or not rule.compares]
        self.skipped = [rule for rule in policy.rules if len(runs) == 1 and rule.compares]
        self._numbers = {rule.id: index for index, rule in enumerate(policy.rules)}
        self._statistics: dict[tuple[object, ...], Statistic] = {}
        self.people = cache(self._people)
        for rule in self.rules:
            self._check(rule)

    @cached_property
    def judges(self) -> dict[str, Standing]:
        """Where each criterion's judge stands under this policy."""
        return {
            name: standing(criterion, self.histories, self.policy)
            for name, criterion in self.pairing.criteria.items()
        }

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
        key = rule.metric, rule.cases, rule.compares
        if key not in self._statistics:
            self._statistics[key] = self._read_by(rule)
        judged = Evidence(
            self.criterion(rule),
            self.policy.confidence_level,
            self._statistics[key],
            self.pairing.case_ids,
            self.method,
            self.turns(rule),
        )
        return self.people(rule.metric).evidence(judged) if rule.basis == "people" else judged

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
        return rule.compares and self.criterion(rule).better == "lower"

    def runs_read_by(self, rule: Rule) -> Sequence[Run]:
        """Both runs, or the candidate alone."""
        return self.runs if rule.compares else self.runs[-1:]

    def _people(self, metric: str) -> People:
        criterion, ids = self.pairing.criteria[metric], self.pairing.case_ids
        return People(criterion, self.runs, ids, self.histories, bars_of(self.policy))

    def _read_by(self, rule: Rule) -> Statistic:
        overall, ids = self.overall[rule.metric], self.pairing.case_ids
        sample = overall.sample if rule.compares else overall.sample.alone()
        if rule.cases is not None:
            with self._about(rule, "cases"):
                sample = sample.where(matching(ids.gather(sample.cases), rule.cases))
        return overall.on(sample)

    def _check(self, rule: Rule) -> None:
        evidence, goal = self.evidence(rule), self.goal(rule)
        for option, value in rule:
            with self._about(rule, option):
                check_percent(value, evidence.criterion)
        with self._about(rule), registry.load("rule", rule.kind).blamed():
            rule.check(evidence)
            # A goal that is the same either way round needs no direction.
            if rule.compares and (goal is None or goal != goal.turned()):
                required_direction(evidence.criterion)

    @contextmanager
    def _about(self, rule: Rule, *option: str) -> Iterator[None]:
        """Give any error the rule's place in the policy."""
        try:
            yield
        except OloproofError as error:
            raise self.policy.error(
                ("rules", self._numbers[rule.id], *option), str(error)
            ) from error
