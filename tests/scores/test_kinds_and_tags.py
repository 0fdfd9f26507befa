"""Tags, amounts and preferences, from a scores file through every format and the store."""

import json
import math

import pytest

from oloproof_core import ImportOptions, OloproofError, RunStore, read_run, write_scores

HEADER = "case_id,criterion,score,passed,preferred,score_min,score_max,judge,tag_Topic\n"
ROWS = """\
a,latency,1282.5,,,0,inf,gpt,billing
b,latency,0,,,0,Inf,gpt,
a,quality,0.5,,,0,1,gpt,billing
b,better,,,Baseline,,,gpt,What is my SECRET balance?
a,better,,,tie,,,gpt,
c,better,,,candidate,,,gpt,NA
c,ok,,true,,,,,
"""


def read(tmp_path, rows=ROWS, header=HEADER, **options):
    (path := tmp_path / "scores.csv").write_text(header + rows)
    return read_run(path, options=ImportOptions(**options))


def test_each_kind_is_read(tmp_path):
    run = read(tmp_path)
    latency, better = run.criteria["latency"], run.criteria["better"]
    assert (latency.kind, latency.high, latency.deterministic) == ("amount", math.inf, True)
    assert not latency.names_a_judge
    assert (better.kind, better.low, better.high) == ("preference", -1, 1)
    assert run.rows_of("better").value.tolist() == [0, -1, 1]
    first, hashed, blank = run.tags["topic"]
    assert (first, blank) == ("billing", "")
    assert "SECRET" not in hashed


def test_tags_are_no_part_of_the_id(tmp_path):
    assert read(tmp_path).id == read(tmp_path, ROWS.replace("billing", "refunds")).id


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "parquet", "store"])
def test_everything_survives(tmp_path, suffix):
    run = read(tmp_path)
    if suffix == "store":
        RunStore(tmp_path / "store").save(run)
        again = RunStore(tmp_path / "store").get(run.id)
        listed = json.loads(RunStore(tmp_path / "store").find(run.id).model_dump_json())
        assert [c["high"] for c in listed["criteria"]] == [1, None, 1, 1]
    else:
        for _ in range(2):
            write_scores(run, tmp_path / f"out.{suffix}")
        again = read_run(tmp_path / f"out.{suffix}")
    assert (again.id, again.criteria) == (run.id, run.criteria)
    assert again.tags["topic"].to_list() == run.tags["topic"].to_list()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d,latency,-0.001,,,0,inf,,", "row 9: the score -0.001 is off its scale"),
        ("d,latency,inf,,,0,inf,,", "row 9: score is infinite"),
        ("d,other,5,,,1,inf,,", "score_min of 0"),
        ("d,better,,,left,,,gpt,", "row 9: preferred 'left' is no preference"),
        ("d,better,,true,tie,,,gpt,", "both a preference and"),
        ("d,better,,true,,,,gpt,", "is a preference in only one"),
        ("a,ok,,true,,,,,refunds", "has another 'topic' in row 2"),
    ],
)
def test_refusals(tmp_path, row, message):
    with pytest.raises(OloproofError, match=message):
        read(tmp_path, f"{ROWS}{row}\n")


def test_the_amount_option_gives_a_missing_scale(tmp_path):
    run = read(tmp_path, "a,cost,12\n", "case_id,criterion,score\n", amounts=["cost"])
    assert run.criteria["cost"].kind == "amount"


@pytest.mark.parametrize(
    "name", ["metrics", "amounts", "tags", "system", "repeat", "cluster", "sheet"]
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, name):
    with pytest.raises(OloproofError, match=f"{name}=.* has no effect"):
        read(tmp_path, **{name: "absent"})
