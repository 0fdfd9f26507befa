"""Small runs and policies for the gate's tests."""

import csv
import json
from pathlib import Path

from oloproof_core import compare

BETTER = {"kind": "superiority"}


def rows(values, scale=None, ids=None, **columns):
    """Verdicts, or scores on a scale. None is unscored, and a list is a case's repeats."""
    ids = ids or [f"q{number:03}" for number in range(len(values))]
    made = []
    for position, (case, tries) in enumerate(zip(ids, values, strict=True)):
        extra = {k: v[position] if isinstance(v, list) else v for k, v in columns.items()}
        for repeat, value in enumerate(tries if isinstance(tries, list) else [tries]):
            row = {"case_id": case, "criterion": "m", "repeat": str(repeat), **extra}
            if scale:
                made.append(row | {"score": value, "score_min": scale[0], "score_max": scale[1]})
            else:
                made.append(row | {"passed": None if value is None else bool(value)})
    return made


def changes(worse, same, better, /, **columns):
    """A baseline and a candidate of verdicts."""
    before = [1] * (worse + same) + [0] * better
    return rows(before, **columns), rows([0] * worse + [1] * (same + better), **columns)


def policy(*rules, **settings):
    numbered = [{"id": f"r{i}", "metric": "m", **rule} for i, rule in enumerate(rules)]
    return {"require_validated_evaluators": False, "rules": numbered, **settings}


def decided(runs, rule, **settings):
    return compare(*runs, policy=policy(rule, **settings)).decisions[0]


def on_disk(runs, settings):
    """The command's arguments for these runs and this policy, written to the working directory."""
    names = ["before.csv", "after.csv"][: len(runs)]
    for name, run in zip(names, runs, strict=True):
        with Path(name).open("w", newline="") as file:
            writer = csv.DictWriter(file, run[0])
            writer.writeheader()
            writer.writerows(run)
    Path("policy.yaml").write_text(json.dumps(settings, indent=1))
    return [*names, "--policy", "policy.yaml"]
