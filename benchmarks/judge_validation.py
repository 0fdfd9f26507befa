"""How often simulated judges validate, and how often a misled gate allows a release.

Every trial goes through the public API and a real judges file, on cases of its own.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from tabulate import tabulate

import oloproof_core as core

SEED = 2027
LABELS = 60
Dice = np.random.Generator
Verdicts = NDArray[np.bool_]
Judge = Callable[[Dice, Verdicts], NDArray[Any]]


def right(share: float) -> Judge:
    return lambda dice, good: good ^ (dice.random(len(good)) >= share)


def passes_at_random(share: float) -> Judge:
    return lambda dice, good: dice.random(len(good)) < share


def lenient(dice: Dice, good: Verdicts) -> Verdicts:
    return good | (dice.random(len(good)) < 0.4)


def scorer(concordance: float) -> Judge:
    gap = 2**0.5 * NormalDist().inv_cdf(concordance)
    return lambda dice, good: 1 / (1 + np.exp(-dice.normal(gap * good)))


def constant(dice: Dice, good: Verdicts) -> NDArray[np.float64]:
    return np.full(len(good), 0.8)


class Team:
    """Labels runs as people who know the truth would, and validates their judge."""

    def __init__(self, folder: Path) -> None:
        self.judges = folder / "judges.jsonl"
        self.store = core.RunStore("memory")

    def run(self, values: NDArray[Any], version: str = "") -> core.Run:
        scored = {"score": values, "score_min": 0, "score_max": 1}
        columns = {"passed": values} if values.dtype == bool else scored
        if values.dtype.kind == "U":
            columns = {"preferred": values}
        rows = {"case_id": [f"c{n}" for n in range(len(values))], "criterion": "ok", **columns}
        return core.read_run(
            pl.DataFrame(rows | {"judge": "simulated-judge", "judge_version": version})
        )

    def label(self, run: core.Run, said: NDArray[Any], size: int = LABELS, by: str = "one") -> None:
        self.submit(run, said, core.LabelSample(run, "ok", size, judges=self.judges).case_ids, by)

    def submit(
        self, run: core.Run, said: NDArray[Any], cases: Sequence[str], by: str, attest: bool = False
    ) -> str:
        column = "passed" if said.dtype == bool else "preferred"
        return core.import_labels(
            [{"case_id": case, column: said[int(case[1:])].item()} for case in cases],
            run=run,
            criterion="ok",
            by=f"simulated-{by}",
            random_sample=attest,
            store=self.store,
            judges=self.judges,
        ).evaluators[0]

    def disputed(self, run: core.Run) -> list[str]:
        return [
            one.case_id for one in core.label_disagreements(run, "ok", judges=self.judges).cases
        ]

    def validates(self, evaluator: str = "ok") -> bool:
        places: dict[str, Any] = {"store": self.store, "judges": self.judges}
        return core.validate_evaluator(evaluator, by="simulation", **places).validated

    def allows(self, rule: dict[str, Any], *runs: core.Run, labels: bool = True) -> bool:
        policy = {"rules": [{"id": "rule", "metric": "ok", **rule}]}
        settings = policy | {"require_validated_evaluators": labels}
        gate = core.compare(*runs, policy=settings, judges=self.judges if labels else None).gate
        return gate is not None and gate.exit_code == 0


@contextmanager
def fresh_team() -> Iterator[Team]:
    with tempfile.TemporaryDirectory() as folder:
        yield Team(Path(folder))


def validates(
    judge: Judge, good_share: float, sizes: Sequence[int], dice: Dice, team: Team
) -> bool:
    good = dice.random(2 * sizes[-1]) < good_share
    run = team.run(judge(dice, good))
    for size in sizes:
        team.label(run, good, size)
        if team.validates():
            return True
    return False


def one_of_several_versions_validates(dice: Dice, team: Team) -> bool:
    good, cases = dice.random(120) < 0.7, [f"c{n}" for n in range(LABELS)]
    runs = (team.run(right(0.7)(dice, good), str(version)) for version in range(5))
    return any(team.validates(team.submit(run, good, cases, "one", attest=True)) for run in runs)


def validates_after_giving_way(dice: Dice, team: Team) -> bool:
    """Each listed label is changed to the judge's, and then the sample is doubled."""
    good = dice.random(240) < 0.7
    run = team.run(judged := right(0.7)(dice, good))
    team.label(run, good)
    for extend in (False, True):
        if team.validates():
            return True
        if cases := team.disputed(run):
            team.submit(run, judged, cases, "one")
            places = [int(case[1:]) for case in cases]
            good[places] = judged[places]
        if extend:
            team.label(run, good, 2 * LABELS)
    return team.validates()


def validates_after_settling_ties(dice: Dice, team: Team) -> bool:
    """Two people err on a tenth. Once the judge is measured, a third sides with it on each tie."""
    good = dice.random(120) < 0.7
    first, second = right(0.9)(dice, good), right(0.9)(dice, good)
    run = team.run(judged := right(0.7)(dice, first))
    team.label(run, first)
    team.label(run, second, by="two")
    if team.validates():
        return True
    team.submit(run, judged, team.disputed(run), "three")
    return team.validates()


def validates_after_a_free_look(dice: Dice, team: Team) -> bool:
    """The team reads the first sample's agreement off a report, and skips a hopeless attempt."""
    good = dice.random(480) < 0.7
    run = team.run(judged := right(0.7)(dice, good))
    first = [int(c[1:]) for c in core.LabelSample(run, "ok", LABELS, judges=team.judges).case_ids]
    hopeful = (judged == good)[first].mean() > 0.82
    for size in [LABELS] * int(hopeful) + [90, 120, 180, 240]:
        team.label(run, good, size)
        if team.validates():
            return True
    return False


def preference_judge_validates(share: float, dice: Dice, team: Team) -> bool:
    words, people = (
        np.array(["candidate", "baseline", "tie"]),
        dice.choice(3, 120, p=[0.45, 0.45, 0.1]),
    )
    judged = np.where(dice.random(120) < share, people, (people + dice.integers(1, 3, 120)) % 3)
    team.label(team.run(words[judged]), words[people])
    return team.validates()


def leaning_judge_is_allowed(dice: Dice, team: Team) -> bool:
    """The two are as good, but the judge gives the candidate a quarter of the baseline's wins."""
    wins = dice.random(1000) < 0.5
    judged = wins | (dice.random(1000) < 0.25)
    run = team.run(np.where(judged, "candidate", "baseline"))
    team.label(run, np.where(wins, "candidate", "baseline"))
    return team.validates() and team.allows({"kind": "superiority"}, run)


def true_preference_is_allowed(dice: Dice, team: Team) -> bool:
    """The candidate wins 65% of the cases, and the judge is right 90% of the time."""
    wins = dice.random(1000) < 0.65
    run = team.run(np.where(right(0.9)(dice, wins), "candidate", "baseline"))
    team.label(run, np.where(wins, "candidate", "baseline"))
    return team.validates() and team.allows({"kind": "superiority"}, run)


def lenient_judge_is_allowed(dice: Dice, team: Team) -> bool:
    good = dice.random(1000) < 0.75
    run = team.run(lenient(dice, good))
    team.label(run, good)
    return team.validates() and team.allows({"min": 0.8}, run)


def fooled_judge_is_allowed(good_share: float, dice: Dice, team: Team) -> bool:
    good_before, good_after = dice.random((2, 1000)) < good_share
    before, after = team.run(right(0.95)(dice, good_before)), team.run(np.ones(1000, bool))
    team.label(before, good_before)
    validated = team.validates()
    team.label(after, good_after)
    return validated and team.allows({"kind": "superiority"}, before, after)


def margin_is_passed(
    judge: Judge, drop: float, margin: float, labels: bool, dice: Dice, team: Team
) -> bool:
    """A fifth of the answers are drawn again, and then the pass rate falls by `drop`."""
    good_before, redrawn = dice.random((2, 1000)) < 0.7
    good_after = np.where(dice.random(1000) < 0.2, redrawn, good_before)
    good_after &= dice.random(1000) >= drop / 0.7
    before, after = team.run(judge(dice, good_before)), team.run(judge(dice, good_after))
    if labels:
        team.label(before, good_before)
        team.label(after, good_after)
        team.validates()
    return team.allows({"kind": "non_inferiority", "margin": margin}, before, after, labels=labels)


class Scenario(NamedTuple):
    name: str
    trial: Callable[[Dice, Team], bool]
    least: float = 0.0
    most: float = 1.0

    @property
    def target(self) -> str:
        if self.least:
            return f"≥ {self.least:.1%}"
        return f"≤ {self.most:.1%}" if self.most < 1 else "none"

    def count(self, trials: int) -> int:
        dice, total = np.random.default_rng(SEED), 0
        for _ in range(trials):
            with fresh_team() as team:
                total += self.trial(dice, team)
        return total


def _once(name: str, judge: Judge, good_share: float, **bounds: float) -> Scenario:
    trial = partial(validates, judge, good_share, [LABELS])
    return Scenario(f"validated: {name}; {good_share:.0%} good", trial, **bounds)


SCENARIOS = [
    _once("right 90% of the time", right(0.9), 0.7, least=0.95),
    _once("right 90% of the time", right(0.9), 0.9, least=0.88),
    _once("right 70% of the time (the bar)", right(0.7), 0.7, most=0.025),
    _once("passes everything", passes_at_random(1), 0.9, most=0),
    _once("passes 95% at random", passes_at_random(0.95), 0.9, most=0.025),
    _once("score, concordance 0.95", scorer(0.95), 0.7, least=0.88),
    _once("score, concordance 0.60 (the bar)", scorer(0.6), 0.7, most=0.025),
    _once("constant score", constant, 0.7, most=0.025),
    Scenario(
        "validated: at the bar, tried at 60, 90, 120, 180 and 240 labels",
        partial(validates, right(0.7), 0.7, [60, 90, 120, 180, 240]),
        most=0.05,
    ),
    *(
        Scenario(f"validated: at the bar, {habit}", trial, most=0.05)
        for habit, trial in (
            ("five versions on one attested sample", one_of_several_versions_validates),
            ("labels changed to the judge's", validates_after_giving_way),
            ("ties settled its way", validates_after_settling_ties),
            ("first attempt skipped if hopeless", validates_after_a_free_look),
        )
    ),
    Scenario(
        "validated: preferences, right 90% of the time",
        partial(preference_judge_validates, 0.9),
        least=0.95,
    ),
    Scenario(
        "validated: preferences, right 70% of the time (the bar)",
        partial(preference_judge_validates, 0.7),
        most=0.025,
    ),
    Scenario("allowed: preference judge leans to the candidate; no gain", leaning_judge_is_allowed),
    Scenario("allowed: sound preference judge; candidate wins 65%", true_preference_is_allowed),
    Scenario("allowed: lenient judge, 75% good, min: 0.8", lenient_judge_is_allowed, most=0.05),
    *(
        Scenario(
            f"allowed: judge passes every candidate answer; {share:.0%} good",
            partial(fooled_judge_is_allowed, share),
            most=0.025,
        )
        for share in (0.7, 0.8, 0.9)
    ),
    *(
        Scenario(
            f"allowed: {name}; {'60 labels a run' if labels else 'judge check off'}",
            partial(margin_is_passed, judge, drop, margin, labels),
        )
        for name, judge, drop, margin in (
            ("unchanged system, margin 5 points", right(0.9), 0.0, 0.05),
            ("unchanged system, margin 10 points", right(0.9), 0.0, 0.1),
            ("lenient judge, drop 11, margin 10", lenient, 0.11, 0.1),
        )
        for labels in (False, True)
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="Run the rows whose name matches this pattern.")
    trials, only = (given := parser.parse_args()).trials, given.only
    chosen = [one for one in SCENARIOS if re.search(only, one.name)]
    rows = [(one.name, f"{one.count(trials) / trials:.1%}", one.target) for one in chosen]
    print(tabulate(rows, ["outcome", f"of {trials:,} trials", "target"], "github"))


if __name__ == "__main__":
    main()
