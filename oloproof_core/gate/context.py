"""Everything that the rules of one comparison are decided on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from oloproof_core import registry
from oloproof_core.errors import OloproofError
from oloproof_core.gate.evidence import Evidence
from oloproof_core.gate.people import by_people
from oloproof_core.judges.history import Histories
from oloproof_core.pairing.align import Paired, Pairing
from oloproof_core.policy.patterns import matching
from oloproof_core.policy.rule import Rule, Ruling, check_percent
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Run
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.observations import Observations


class Scene:
    def __init__(self, runs: Sequence[Run], policy: Policy, histories: Histories) -> None:
        self.runs, self.policy, self.histories = runs, policy, histories
        self.method = Method(policy.interval)
        self.pairing = Pairing(runs, policy)
        self.paired = {name: self.pairing.paired(name) for name in self.pairing.criteria}
        self.rules = [rule for rule in policy.rules if len(runs) == 2 or not rule.compares]
        self._numbers = {rule.id: index for index, rule in enumerate(policy.rules)}
        self._observed: dict[tuple[str, str | None, bool, str], Observations] = {}
        for rule in self.rules:
            self._check(rule)

    def check_decidable(self) -> None:
        if not self.rules:
            cause = "compare two runs, and there is one" if self.policy.rules else "are missing"
            raise self.policy.error(
                ("rules",),
                f"no rule can be decided: its rules {cause}. Give a baseline and a candidate "
                "with a rule such as superiority, or one run with min, max or max_failures.",
            )

    def evidence(self, rule: Rule, basis: str | None = None) -> Evidence:
        criterion, seen = self.paired[rule.metric].criterion, self.observations(rule, basis)
        level, ids = self.policy.confidence_level, self.pairing.case_ids
        return Evidence(criterion, level, seen, ids, self.method, self.turns(rule))

    def observations(self, rule: Rule, basis: str | None = None) -> Observations:
        """The values that the rule reads, never turned. Rules that read alike share the work."""
        basis = basis or rule.basis
        key = rule.metric, rule.cases, rule.compares, basis
        if key not in self._observed:
            paired = self._read_by(rule, basis)
            self._observed[key] = (rule.compares and paired.change) or paired.candidate
        return self._observed[key]

    def ask(self, rule: Rule, evidence: Evidence) -> Ruling:
        plugin = registry.load("rule", rule.kind)
        with self._about(rule), plugin.blamed():
            return plugin.expect(rule.decide(evidence), Ruling)

    def goal(self, rule: Rule) -> Goal | None:
        """The rule's goal for the change or mean as it is, whichever way is better."""
        plugin = registry.load("rule", rule.kind)
        with plugin.blamed():
            if (goal := rule.goal()) is None:
                return None
            goal = Goal(*(end if end is None else float(end) for end in plugin.expect(goal, Goal)))
        return goal.turned() if self.turns(rule) else goal

    def turns(self, rule: Rule) -> bool:
        return rule.compares and self.paired[rule.metric].criterion.better == "lower"

    def runs_read_by(self, rule: Rule) -> Sequence[Run]:
        return self.runs if rule.compares else self.runs[-1:]

    def _read_by(self, rule: Rule, basis: str) -> Paired:
        paired, ids = self.paired[rule.metric], self.pairing.case_ids
        if rule.cases is not None:
            cases = paired.candidate.cases
            with self._about(rule, "cases"):
                paired = paired.only(cases[matching(ids.gather(cases), rule.cases)])
        if basis == "people":
            paired = by_people(paired, self.runs_read_by(rule), ids, self.histories)
        return paired

    def _check(self, rule: Rule) -> None:
        evidence = self.evidence(rule)
        for option, value in rule:
            with self._about(rule, option):
                check_percent(value, evidence.criterion)
        with self._about(rule), registry.load("rule", rule.kind).blamed():
            rule.check(evidence)

    @contextmanager
    def _about(self, rule: Rule, *option: str) -> Iterator[None]:
        """Give any error the rule's place in the policy."""
        try:
            yield
        except OloproofError as error:
            raise self.policy.error(
                ("rules", self._numbers[rule.id], *option), str(error)
            ) from error
