"""Properties that hold over generated histories of labels, attempts and retirements."""

import random
from pathlib import Path

import pytest

import oloproof_core as core
from judges.support import verdict_rows

CASES = [f"c{number:03}" for number in range(240)]
RULES = [
    {"kind": "superiority"},
    {"kind": "non_inferiority", "margin": 0.06},
    {"kind": "non_inferiority", "margin": 0.2, "basis": "people"},
    {"min": 0.6},
    {"min": 0.6, "basis": "people"},
    {"max_failures": 70},
    {"max_failures": 14, "basis": "people"},
]
POLICY = {"rules": [{"id": f"r{n}", "metric": "ok", **rule} for n, rule in enumerate(RULES)]}
ON_THE_JUDGE = [n for n, rule in enumerate(RULES) if "basis" not in rule]
SEEDS = range(12)


class Team:
    """Two runs, a judge that is usually right, and people who sometimes slip."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.store = core.RunStore("memory")
        before = {case: dice.random() < 0.7 for case in CASES}
        self.truth = [before, {case: good or dice.random() < 0.4 for case, good in before.items()}]
        wrong = {case for case in CASES if dice.random() < 0.06}
        self.judged = [{c: good ^ (c in wrong) for c, good in one.items()} for one in self.truth]
        self.runs = self.read()
        self.order = core.LabelSample(self.runs, "ok", len(CASES)).case_ids

    def read(self, arrange=list):
        rows = [arrange(verdict_rows(one)) for one in self.judged]
        return [core.read_run(rows[n], name=name) for n, name in enumerate(("before", "after"))]

    def label(self, judges, side, labels, size=None, by="labeller-1"):
        rows = [{"case_id": c, "passed": one, "sample_size": size} for c, one in labels.items()]
        places = {"store": self.store, "judges": judges}
        core.import_labels(rows, run=self.runs[side], criterion="ok", by=by, **places)

    def validate(self, judges):
        return core.validate_evaluator("ok", by="x", store=self.store, judges=judges).validated

    def retire(self, judges):
        core.retire_evaluator("ok", by="x", store=self.store, judges=judges)

    def start(self, judges):
        for side in (0, 1):
            self.label(judges, side, {c: self.truth[side][c] for c in self.order[:60]}, 60)
        self.validate(judges)

    def act(self, judges):
        dice = self.dice
        if (draw := dice.random()) < 0.4:
            return self.retire(judges) if draw < 0.06 else self.validate(judges)
        side, size = dice.randrange(2), dice.choice([60, 90, 200])
        slips, blanks = dice.choice([0, 0, 0.05, 0.4]), dice.choice([0, 0, 0.02, 0.3])
        cases = [case for case in self.order[:size] if dice.random() >= blanks]
        labels = {case: self.truth[side][case] ^ (dice.random() < slips) for case in cases}
        by = dice.choice(["labeller-1", "labeller-2"])
        return self.label(judges, side, labels, dice.choice([size, None]), by)

    def states(self, judges, runs=None):
        report = core.compare(*(runs or self.runs), policy=POLICY, judges=judges)
        return [decision.state for decision in report.decisions], report.judges[0].status

    def passing(self, judges, runs=None):
        return {n for n, state in enumerate(self.states(judges, runs)[0]) if state == "PASS"}


@pytest.fixture(params=SEEDS)
def team(request, folder):
    team = Team(request.param)
    team.start("judges")
    for _ in range(request.param % 3):
        team.act("judges")
    return team


def branched():
    base = Path("judges").read_text()
    Path("ours").write_text(base), Path("theirs").write_text(base)
    return base


def merges(base):
    """The two files that a union merge can give."""
    ours, theirs = (Path(name).read_text().removeprefix(base) for name in ("ours", "theirs"))
    Path("one").write_text(base + ours + theirs), Path("other").write_text(base + theirs + ours)
    return "one", "other"


def test_the_generated_histories_both_pass_and_block(folder):
    passing = []
    for seed in SEEDS:
        (team := Team(seed)).start(f"judges-{seed}")
        passing.append(team.passing(f"judges-{seed}"))
    assert set.union(*passing) == set(range(len(RULES))) != set.intersection(*passing)


def test_adverse_labels_never_lift_a_block(team):
    """People fail answers of the candidate that the judge passed and that have no label yet."""
    passing = team.passing("judges")
    beyond = [case for case in team.order[225:] if team.judged[1][case]]
    for cases in (beyond[:3], beyond):
        team.label("judges", 1, dict.fromkeys(cases, False), by="labeller-3")
        before, passing = passing, team.passing("judges")
        assert passing <= before


def test_a_label_changed_to_a_fail_never_lifts_a_block(team):
    passing = team.passing("judges")
    passed = [case for case in team.order[:60] if team.judged[1][case]]
    team.label("judges", 1, dict.fromkeys(team.dice.sample(passed, 5), False), 60)
    assert team.passing("judges") <= passing


def test_blanks_never_lift_a_block(team):
    passing, side, first = team.passing("judges"), team.dice.randrange(2), team.order[0]
    team.label("judges", side, {first: team.truth[side][first]}, 220, by="labeller-3")
    assert team.passing("judges") <= passing


def test_row_order_and_an_unrelated_criterion_change_no_verdict(team):
    states = team.states("judges")
    assert (
        team.states("judges", team.read(lambda rows: team.dice.sample(rows, len(rows)))) == states
    )
    wider = team.read(lambda rows: rows + verdict_rows({"c000": True}, "unrelated"))
    after = team.states("judges", wider)
    # A rule on people's labels loses them with the run's id, so it can only stop passing.
    assert [after[0][n] for n in ON_THE_JUDGE] == [states[0][n] for n in ON_THE_JUDGE]
    assert team.passing("judges", wider) <= team.passing("judges")


def test_merge_direction_changes_no_verdict_then_or_later(team):
    base = branched()
    for _ in range(5):
        team.act(team.dice.choice(["ours", "theirs"]))
    one, other = merges(base)
    assert team.states(one) == team.states(other)
    assert team.validate(one) == team.validate(other)
    assert team.states(one) == team.states(other)


@pytest.mark.parametrize("retired_first", [True, False])
def test_a_retirement_outlives_a_validation_made_without_it(folder, retired_first):
    (team := Team(0)).start("judges")
    base, acts = branched(), [lambda: team.retire("ours"), lambda: team.validate("theirs")]
    for act in acts if retired_first else acts[::-1]:
        act()
    for merged in merges(base):
        assert team.states(merged)[1] == "retired"
        assert team.validate(merged) and team.states(merged)[1] == "validated"


def test_a_validation_does_not_rest_on_another_branchs_unfinished_sample(folder):
    (team := Team(0)).start("judges")
    base, first = branched(), team.order[0]
    team.label("ours", 0, {first: team.truth[0][first]}, 200)
    assert team.validate("theirs")
    assert [team.states(merged)[1] for merged in merges(base)] == ["validated"] * 2
