"""How often a fresh sample of the size that `plan` gives passes the rule. The aim is 80%."""

import contextlib
import tempfile
import timeit
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import oloproof_core
from cases_needed import SCENARIOS
from interval_simulation import METHODS, SEED, Population, print_table
from oloproof_core import kit
from oloproof_core.kit import Floats
from timing import OLOPROOF, VERDICTS, in_turns, timed

_PILOT_UNITS = 2000


class Trial(NamedTuple):
    name: str
    truth: Population
    """Of differences within ±1, or of one run's values within 0 to 1."""
    rule: Mapping[str, Any]
    pilot: Population | None = None
    """What `plan` is shown, with the true effect as `--effect`. By default, the truth itself."""
    method: str = "gaffke"
    cluster_size: int = 1
    """Above 1, a value is the mean of a cluster of this many pass/fail cases."""


def paired(worse: float, better: float) -> Population:
    return Population.of([-1, 0, 1], [worse, 1 - worse - better, better])


def rate(passes: float) -> Population:
    return Population.of([0, 1], [1 - passes, passes], 0, 1)


def within(margin: float, kind: str = "non_inferiority") -> dict[str, Any]:
    return {"kind": kind, "margin": margin}


BETTER = {"kind": "superiority"}
LOWER = {"direction": "max"}
_RATINGS = Population.of([0, 0.25, 0.5, 0.75, 1], [2, 5, 11, 24, 18], 0, 1)
_CLUSTER_MEANS = Population.of([-0.5, -0.25, 0, 0.25, 0.5, 1], [5, 15, 45, 20, 10, 5])
_normal = Population.normal

TRIALS = [
    *(Trial(s.name, s.differences, within(s.margin) if s.margin else BETTER) for s in SCENARIOS),
    Trial("small: 5% worse, 55% better", paired(0.05, 0.55), BETTER),
    Trial("small: none worse, 30% better", paired(0, 0.3), BETTER),
    Trial("small: 2% worse, 80% better", paired(0.02, 0.8), BETTER),
    Trial("small: normal, mean 0.4, sd 0.2", _normal(0.4, 0.2), BETTER),
    Trial("rare: 1% worse, 1% better", paired(0.01, 0.01), within(0.05)),
    Trial("pass/fail: 5% worse, 5% better", paired(0.05, 0.05), within(0.05, "equivalence")),
    Trial("pass/fail: 4% worse, 6% better", paired(0.04, 0.06), within(0.05, "equivalence")),
    Trial("normal: mean 0, sd 0.1", _normal(0, 0.1), within(0.03, "equivalence")),
    Trial("one run: 90% pass", rate(0.9), {"min": 0.8}),
    Trial("one run: 98% pass", rate(0.98), {"min": 0.9}),
    Trial("one run: 95% pass", rate(0.95), {"min": 0.7}),
    Trial("one run: 1% flagged", rate(0.01), {"max": 0.05}),
    Trial("one run: five ratings, mean 0.71", _RATINGS, {"min": 0.6}),
    Trial("lower is better: 15% fall, 5% rise", paired(0.15, 0.05), BETTER | LOWER),
    Trial("lower is better: mean 0.01, sd 0.1", _normal(0.01, 0.1), within(0.03) | LOWER),
    Trial("clusters of 4: mean 0.09", _CLUSTER_MEANS, BETTER, cluster_size=4),
    Trial("--effect 0.06 on 10% worse, 10% better", paired(0.07, 0.13), BETTER, paired(0.1, 0.1)),
    Trial("--effect 0.05 on mean -0.02, sd 0.2", _normal(0.05, 0.2), BETTER, _normal(-0.02, 0.2)),
    Trial("--effect 0.1 on one run, 75% pass", rate(0.9), {"min": 0.8}, rate(0.75)),
    Trial("--effect 0.1, lower is better", paired(0.15, 0.05), BETTER | LOWER, paired(0.1, 0.1)),
    Trial("betting: 5% worse, 15% better", paired(0.05, 0.15), BETTER, method="betting"),
    Trial("betting: mean 0.05, sd 0.3", _normal(0.05, 0.3), BETTER, method="betting"),
    Trial("t: 5% worse, 15% better", paired(0.05, 0.15), BETTER, method="t"),
]


def planned(trial: Trial) -> int:
    """The product's answer, from files whose values are spread as the pilot's are."""
    pilot = trial.pilot or trial.truth
    quantiles = (np.arange(_PILOT_UNITS) + 0.5) / _PILOT_UNITS
    values = pilot.values[np.searchsorted(np.cumsum(pilot.chances), quantiles)]
    sides = [values] if pilot.low == 0 else [np.maximum(-values, 0), np.maximum(values, 0)]
    policy = {
        "interval": trial.method,
        "allow_approximate_methods": True,
        "rules": [{"id": "r", "metric": "m", **trial.rule}],
    }
    effect = _gain(trial, trial.truth.mean) - trial.rule.get("min", 0) if trial.pilot else None
    runs = (_run(side, trial.cluster_size) for side in sides)
    needed = oloproof_core.plan(*runs, policy=policy, effect=effect).rules[0].cases_needed
    assert needed is not None
    return needed


def simulated_power(trial: Trial, size: int, samples: int) -> float:
    counts = np.random.default_rng(SEED).multinomial(size, trial.truth.chances, samples)
    lowers, uppers = trial.truth.intervals(METHODS[trial.method], counts)
    rule, margin = trial.rule, trial.rule.get("margin", 0)
    if "kind" not in rule:
        passes = (lowers >= rule.get("min", 0)) & (uppers <= rule.get("max", 1))
    elif rule["kind"] == "equivalence":
        passes = (lowers > -margin) & (uppers < margin)
    else:
        passes = np.minimum(_gain(trial, lowers), _gain(trial, uppers)) > -margin
    return float(passes.mean())


def _gain(trial: Trial, change: Any) -> Any:
    return -change if trial.rule.get("direction") == "max" else change


def _run(values: Floats, cluster_size: int) -> pl.DataFrame:
    units = np.repeat(np.arange(len(values)), cluster_size)
    columns: dict[str, Any]
    if cluster_size > 1:
        passes = np.arange(len(units)) % cluster_size < values[units] * cluster_size
        columns = {"passed": passes, "cluster": units.astype(str)}
    elif np.isin(values, (0, 1)).all():
        columns = {"passed": values == 1}
    else:
        columns = {"score": values, "score_min": 0, "score_max": 1}
    return pl.DataFrame({"case_id": np.arange(len(units)).astype(str), "criterion": "m", **columns})


def print_power() -> None:
    rows = []
    for trial in TRIALS:
        size = planned(trial)
        # Samples of few values recur, and each is worked out once, so many more are affordable.
        samples = 40_000 if len(trial.truth.values) <= 3 else 4_000
        options = (v if k == "kind" else f"{k} {v}" for k, v in trial.rule.items())
        power = simulated_power(trial, size, samples)
        rows.append([trial.name, ", ".join(options), f"{size:,}", f"{power:.1%}"])
    print_table("Power at the planned size", ["truth", "rule", "planned", "passes"], rows)


def print_cost_of_advice() -> None:
    """At most what a policy adds to the example's comparison, since that includes the advice."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        timed(OLOPROOF, "init", "--example", "second-opinion", ".")()
        files = "before.csv", "after.csv"
        command = [OLOPROOF, "scores", "import", *files, "--policy", "release.yaml"]
        whole = in_turns(timed(*command, statuses=VERDICTS), rounds=5)[0].seconds
        compare = partial(oloproof_core.compare, *kit.read_runs(*files))
        advised, plain = (
            min(timeit.repeat(partial(compare, policy=policy), number=1, repeat=21))
            for policy in ("release.yaml", None)
        )
    print(f"Deciding and advising take {(advised - plain) / whole:.1%} of the example's command.")


if __name__ == "__main__":
    print_power()
    print_cost_of_advice()
