"""A JSON Lines file is vetted and parsed in parts, which must not show in the result."""

import json
import math

import pytest

from oloproof_core import OloproofError, Source, read_run

SCORES = [
    {"case_id": case, "criterion": "m", "score": case % 7 / 7, "score_min": 0, "score_max": 1.1}
    for case in range(30_000)
]
AMOUNT = {"case_id": "0", "criterion": "cost", "score": 3.5, "score_min": 0}


def lines(last):
    text = "".join(json.dumps(row) + "\n" for row in SCORES) + last
    return Source("scores.jsonl", content=text.encode())


def test_a_file_of_several_parts_is_the_run_of_its_rows():
    run = read_run(lines(json.dumps(AMOUNT | {"score_max": "inf"})))
    assert run.id == read_run([*SCORES, AMOUNT | {"score_max": math.inf}]).id


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ('"passed": true, "passed": false', "line 30001: an object has the same key twice"),
        ('"passed": true, "answer": "no"', "row 30001: unknown column 'answer'"),
        ('"passed": "maybe"', "row 30001: passed 'maybe' is no verdict"),
    ],
)
def test_a_fault_in_the_last_part_is_found_by_its_row(keys, fault):
    with pytest.raises(OloproofError, match=fault):
        read_run(lines(f'{{"case_id": "x", "criterion": "ok", {keys}}}'))
