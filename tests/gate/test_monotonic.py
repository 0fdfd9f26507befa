"""Over generated runs and policies: worse evidence never lifts a block, and order never matters."""

import random

import pytest

from gate.support import policy, rows
from oloproof_core import compare

RULES = [
    {"kind": "superiority"},
    {"kind": "non_inferiority", "margin": 0.15},
    {"min": 0.6},
    {"max_failures": 12},
]


def generated(draw):
    size, tries = draw.choice([30, 80]), draw.choice([1, 1, 3])
    clusters = [f"c{n // draw.choice([1, 3])}" for n in range(size)] if draw.random() < 0.3 else ""
    rate = draw.uniform(0.5, 0.9)
    return [
        rows(
            [[draw.random() < rate + gain for _ in range(tries)] for _ in range(size)],
            cluster=clusters,
        )
        for gain in (0, draw.uniform(0, 0.3))
    ]


def some_policy(draw):
    return policy(
        *draw.sample(RULES, draw.choice([1, 2])), confidence_level=draw.choice([0.8, 0.95])
    )


def changed(run, draw, passed):
    chosen = set(draw.sample(range(len(run)), 3))
    return [row | {"passed": passed} if n in chosen else row for n, row in enumerate(run)]


@pytest.mark.parametrize("seed", range(4))
def test_worse_evidence_never_lifts_a_block(seed):
    draw, outcomes = random.Random(seed), set()
    for _ in range(25):
        (before, after), settings = generated(draw), some_policy(draw)
        outcomes.add(outcome := compare(before, after, policy=settings).gate.outcome)
        dropped = draw.randrange(len(after))
        for runs, policies in (
            ((before, changed(after, draw, False)), settings),
            ((before, changed(after, draw, None)), settings),
            ((changed(before, draw, None), after), settings),
            ((before, after[:dropped] + after[dropped + 1 :]), settings),
            ((before, after), draw.sample([settings, some_policy(draw)], 2)),
        ):
            assert outcome == "ALLOW" or compare(*runs, policy=policies).gate.outcome == "BLOCK"
    assert outcomes == {"ALLOW", "BLOCK"}


@pytest.mark.parametrize("seed", range(20))
def test_row_order_and_another_criterion_change_no_decision(seed):
    draw = random.Random(seed)
    runs, settings = generated(draw), some_policy(draw)
    other = [{"case_id": f"x{n}", "criterion": "other", "passed": True} for n in range(9)]
    untidy = [draw.sample([*run, *other], len(run) + 9) for run in runs]
    assert compare(*untidy, policy=settings).decisions == compare(*runs, policy=settings).decisions
