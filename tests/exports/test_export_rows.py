import math

import pytest

from exports.support import CONTENT, assert_no_content
from oloproof_core import ExportRows, ImportOptions, OloproofError, Source, hashed_id


def builder(**options):
    return ExportRows(Source(__file__, "export.json"), ImportOptions(**options), tool="acme")


def imported(*scores, **options):
    """Scores given as (case name, metric, value)."""
    rows = builder(**options)
    for index, (name, metric, value) in enumerate(scores):
        rows.add_score(rows.add_case(f"cases[{index}]", name=name, inputs=name), metric, value)
    return rows.imported()


def id_of(case_id=None, **case):
    rows = builder(case_id=case_id)
    rows.add_score(rows.add_case("cases[0]", **case), "m", 1)
    return rows.imported().rows["case_id"].item()


def test_hashed_ids_never_change():
    assert hashed_id({"b": [1, None], "a": "é"}) == "h9b10bedce64e86a27554"
    assert hashed_id("1") != hashed_id(1)


@pytest.mark.parametrize("name", ["refund-01", "django__django-11099", "HumanEval/7", "café_1"])
def test_a_chosen_id_is_kept(name):
    assert id_of(name=name, inputs=CONTENT) == name


def test_a_chosen_id_is_trimmed_and_composed():
    assert id_of(name="\xa0cafe\u0301\n", inputs=CONTENT) == "café"


@pytest.mark.parametrize(
    "name", [7, "7", None, "", "two words", "test[a]", "返金はできますか", "a@b.org", "x" * 200]
)
def test_a_position_or_content_gives_way_to_a_hash(name):
    assert id_of(name=name, inputs=CONTENT) == hashed_id(CONTENT)


@pytest.mark.parametrize(
    ("key", "expected"),
    [("n", "7"), ("vars.n", "7"), ("id", "top"), ("vars.id", "inner"), ("q", hashed_id(CONTENT))],
)
def test_case_id_picks_a_field(key, expected):
    fields = {"id": "top", "vars": {"id": "inner", "n": 7, "q": CONTENT}}
    assert id_of(key, name="ignored", fields=fields) == expected


def test_a_missing_field_names_the_place_and_the_nearest():
    with pytest.raises(OloproofError, match=r"export.json, cases\[0\].*'ticket'") as caught:
        id_of("tiket", fields={"ticket": "t1", CONTENT: 1})
    assert_no_content(str(caught.value))


def test_a_case_that_occurs_again_is_a_repeat():
    result = imported(("a", "m", 0.1), ("b", "m", 0.2), ("a", "m", None))
    assert result.rows.select("case_id", "repeat", "score", "score_max").rows() == [
        ("a", 1, 0.1, 1),
        ("b", 1, 0.2, 1),
        ("a", 2, None, 1),
    ]
    assert result.place(2) == "cases[2]"


def test_metrics_that_collapse_to_one_name_are_not_merged():
    result = imported(("a", "Tone!", 1), ("b", "tone", 0), ("a", "Answer Relevancy", 1))
    assert result.rows["criterion"].to_list() == ["answer_relevancy"]
    assert result.place(0) == "cases[2]"
    assert "Left out tone: several metrics" in result.notes[0]


@pytest.mark.parametrize("value", [4, -0.5, math.inf])
def test_an_off_scale_criterion_is_left_out_with_the_flag(value):
    with pytest.raises(OloproofError, match="--scale stars LOW HIGH"):
        imported(("a", "Stars", value))


def test_scale_brings_a_criterion_in_and_a_misspelt_one_is_noted():
    result = imported(("a", "Stars", 4), scales={"Stars": (1, 5), "strs": (0, 9)})
    assert result.rows.select("score", "score_min", "score_max").rows() == [(4, 1, 5)]
    assert result.notes == ["--scale strs names no criterion here. Did you mean 'stars'?"]


def test_what_is_not_a_number_is_unscored():
    result = imported(("a", "m", 1), ("b", "m", CONTENT), ("c", "m", math.nan), ("a", "text", "x"))
    assert result.rows["score"].to_list() == [1, None, None]
    assert len(result.notes) == 2


def test_judge_fills_only_blanks_of_criteria_that_are_not_code():
    rows = builder(judge="given")
    case = rows.add_case("x", name="a")
    rows.add_score(case, "named", 1, judge="own", version="v2", threshold=0.5)
    rows.add_score(case, "blank", 1)
    rows.add_verdict(case, "code", True, deterministic=True, threshold=1.0)
    rows.add_score(case, "address", 1, judge="https://me:secret@example.org/v1")
    result = rows.imported()
    assert result.rows.select("judge", "judge_version").rows() == [
        ("own", "v2 threshold=0.5"),
        ("given", None),
        (None, "threshold=1"),
        (hashed_id("https://me:secret@example.org/v1"), None),
    ]
    assert set(result.deterministic) == {"code"}


def test_select():
    runs = {"x/a": ["x", "a"], "x/b": ["x", "b"]}
    assert builder(select="b").select(runs) == builder(select="x/b").select(runs) == "x/b"
    for wanted in (None, "x", "c"):
        with pytest.raises(OloproofError, match="--select one of: x/a, x/b"):
            builder(select=wanted).select(runs)
    assert "no effect" in imported(("a", "m", 1), select="b").notes[0]


@pytest.mark.parametrize("scale", [(1, 0), (1, 1), (0, math.nan), (0, math.inf)])
def test_a_scale_that_is_no_range_is_refused(scale):
    with pytest.raises(OloproofError, match="LOW below HIGH"):
        imported(("a", "m", 0.5), ("a", "n", 0.5), scales={"m": scale})
