from pathlib import Path

import polars as pl
import pytest

from oloproof_core import ImportOptions, OloproofError, RunStore, hashed_id, locate, read_run
from oloproof_core.kit import is_hashed_id

SENTENCES = [
    "Zebra refund?",
    'He asked "zebra?" twice',
    "zebra\nrefund",
    "one zebra three four five six seven eight nine",
    "请告诉我如何申请退款以及需要准备哪些材料",
    "zebra " * 200 + "end",
]
NAMES = [
    "Case 12",
    "refund policy",
    "one two three four five six seven eight",
    "https://example.com/cases?id=12",
    "退款政策",
    "tests/test_bot.py::test_refund[large order]",
]


def row(**cells):
    return {"case_id": "a", "criterion": "ok", "passed": True} | cells


def read(rows, choice):
    return read_run(rows, options=ImportOptions(free_text=choice))


@pytest.mark.parametrize("column", ["case_id", "judge", "judge_version", "repeat"])
@pytest.mark.parametrize("text", SENTENCES, ids=range(len(SENTENCES)))
def test_a_sentence_is_refused_unquoted_or_hashed(column, text):
    rows = [row(case_id="b"), row(**{column: text})]
    with pytest.raises(OloproofError, match=f"row 2: {column} reads as a sentence") as refused:
        read_run(rows)
    assert "ebra" not in str(refused.value)
    assert read(rows, "hash").id == read_run([rows[0], row(**{column: hashed_id(text)})]).id


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_kept(name):
    for choice in (None, "hash"):
        assert read([row(case_id=name)], choice).case_ids.to_list() == [name]
    assert not is_hashed_id(name)


@pytest.mark.parametrize("choice", [None, "hash", "keep"])
def test_a_cluster_that_is_a_sentence_is_always_hashed(choice):
    assert read([row(cluster=SENTENCES[0])], choice).clusters.item() == hashed_id(SENTENCES[0])


def test_hashed_questions_reach_no_file_and_can_be_traced(oloproof, folder):
    pl.DataFrame([row(case_id=f"Zebra {n}?") for n in range(5)]).write_csv("in.csv")
    refused = oloproof("scores", "import", "in.csv")
    assert (refused.code, "--free-text hash" in refused.err) == (2, True)
    done = oloproof("scores", "import", "in.csv", "--free-text", "hash", "--report", "r.html")
    sample = oloproof(
        "labels", "export", "in", "--criterion", "ok", "--sample", 5, "--out", "s.csv"
    )
    assert (done.code, sample.code) == (0, 0)
    assert "Zebra" not in done.out + Path("r.html").read_text() + Path("s.csv").read_text()
    assert all(map(is_hashed_id, RunStore().get("in").case_ids))
    assert locate("in.csv", [hashed_id("Zebra 1?")]) == {hashed_id("Zebra 1?"): ["row 3"]}


def test_a_stored_run_of_kept_questions_opens_without_the_option(oloproof):
    RunStore().save(read([row(case_id=SENTENCES[0])], "keep"))
    assert RunStore().get("run").case_ids.to_list() == [SENTENCES[0]]
    assert oloproof("scores", "compare", "run").code == 0
