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
    with pytest.raises(OloproofError, match=r"scales={'stars': \(LOW, HIGH\)}"):
        imported(("a", "Stars", value))


def test_scale_brings_a_criterion_in_and_a_misspelt_one_is_noted():
    result = imported(("a", "Stars", 4), scales={"Stars": (1, 5), "strs": (0, 9)})
    assert result.rows.select("score", "score_min", "score_max").rows() == [(4, 1, 5)]
    assert result.notes == ["scales= names no criterion 'strs' here. Did you mean 'stars'?"]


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
        with pytest.raises(OloproofError, match="select= one of: x/a, x/b"):
            builder(select=wanted).select(runs)
    assert "no effect" in imported(("a", "m", 1), select="b").notes[0]


@pytest.mark.parametrize("scale", [(1, 0), (1, 1), (0, math.nan), (0, math.inf)])
def test_a_scale_that_is_no_range_is_refused(scale):
    with pytest.raises(OloproofError, match="LOW below HIGH"):
        imported(("a", "m", 0.5), ("a", "n", 0.5), scales={"m": scale})


def with_values(values):
    """A builder with these values of `m`, beside a metric that is always imported."""
    rows = builder()
    for index, value in enumerate(values):
        case = rows.add_case(f"cases[{index}]", name=f"c{index}")
        rows.add_score(case, "m", value)
        rows.add_score(case, "other", 1)
    return rows


@pytest.mark.parametrize(
    ("total", "method"),
    [
        (0.5, {}),
        (1.5, {"how": "sum"}),
        (0.375, {"unscored": 0}),
        (0.75, {"cases": range(2)}),
        (0.38, {"unscored": 0, "tolerance": 0.0051}),
        (1, {"how": lambda values: max(values.values())}),
    ],
)
def test_a_criterion_stands_only_if_its_total_is_reproduced(total, method):
    right, wrong = with_values([1, 0.5, 0, None]), with_values([1, 0.5, 0, None])
    right.state_total("M", total, **method)
    wrong.state_total("M", total + 0.01, **method)
    assert (right.imported().totals, right.imported().left_out) == ({"m": True}, {})
    result = wrong.imported()
    assert set(result.rows["criterion"]) == {"other"}
    assert result.totals == {"m": False}
    assert result.notes == [result.left_out["m"]]
    assert f"states a total of {total + 0.01:g}" in result.notes[0]


def test_a_total_without_values_is_noted():
    rows = with_values([1])
    rows.state_total("absent", 0.5)
    rows.state_total("m", math.nan)
    assert list(rows.imported().left_out) == ["absent"]


def test_leave_out_takes_the_values_and_gives_the_reason():
    rows = with_values([1])
    rows.leave_out("M", "it is derived.")
    result = rows.imported()
    assert set(result.rows["criterion"]) == {"other"}
    assert result.left_out == {"m": "Left out m: it is derived."}


def ids_of(*cases, **options):
    rows = builder(**options)
    for case in cases:
        rows.add_score(rows.add_case("x", **case), "m", 1)
    return rows.imported().rows["case_id"].to_list()


def test_cases_with_one_input_stay_apart_by_the_first_detail_that_differs():
    def cases(assertion):
        details = [("greets", assertion), ("short", "a"), ("short", "b"), ("short", "b")]
        return [{"inputs": "hi", "apart_by": each} for each in details]

    alone = {"inputs": "bye", "apart_by": ["leaves", math.nan]}
    ids = ids_of(*cases("a"), alone, {**alone, "apart_by": ["leaves", float("nan")]})
    assert len(set(ids[:3])) == 3
    assert ids[2] == ids[3]
    assert ids[4] == ids[5] == hashed_id("bye")
    assert ids_of(*reversed(cases("edited"))) == ids[3::-1]


def test_a_chosen_field_is_not_split_by_details():
    cases = [{"fields": {"k": "one"}, "apart_by": [detail]} for detail in "ab"]
    assert ids_of(*cases, case_id="k") == ["one", "one"]


def test_a_cluster_is_a_name_or_a_hash():
    rows = builder()
    for index, cluster in enumerate(["doc-1", CONTENT, 0, None]):
        rows.add_score(rows.add_case("x", name=f"c{index}", cluster=cluster), "m", 1)
    clusters = rows.imported().rows["cluster"].to_list()
    assert clusters == ["doc-1", hashed_id(CONTENT), hashed_id(0), None]


def test_a_declined_try_has_no_row_and_a_crashed_one_is_unscored():
    rows = builder()
    scored, declined, _ = (rows.add_case("x", name=name, expects_all=True) for name in "abc")
    rows.add_score(scored, "m", 1)
    rows.does_not_apply(declined, "M")
    rows.does_not_apply(declined, "never")
    result = rows.imported()
    assert result.rows.select("case_id", "score").rows() == [("a", 1), ("c", None)]
    assert "m does not apply to 1 result." in result.notes
    assert "applies to no case" in result.left_out["never"]


@pytest.mark.parametrize(
    ("results", "threshold", "stated", "expected"),
    [
        ([(0.9, True), (0.1, False)], 0.5, None, None),
        ([(0.9, True), (0.8, False)], 0.5, None, None),
        ([(0, True), (0, True)], None, None, None),
        ([(0.1, True), (0.9, False)], 0.5, "lower", "lower"),
        ([(0.1, True), (0.9, False)], 0.5, None, "lower"),
        ([(1, False)], 0, None, "lower"),
        ([(0.1, True), (0.9, False)], 0.5, "higher", "left out"),
        ([(0.9, True)], 0.5, "lower", "left out"),
        ([(0.1, True), (0.9, True)], 0.5, None, "left out"),
        ([(0.1, True), (0.9, False)], None, None, "left out"),
    ],
)
def test_a_direction_must_agree_with_the_verdicts(results, threshold, stated, expected):
    rows = builder()
    for index, (score, passed) in enumerate(results):
        case = rows.add_case("x", name=f"c{index}")
        rows.add_score(case, "m", score, better=stated)
        rows.add_verdict(case, "m passed", passed, threshold=threshold)
    directions = dict(rows.imported().rows.select("criterion", "better").rows())
    assert directions.get("m", "left out") == expected
    assert "m_passed" in directions


@pytest.mark.parametrize(
    ("metric", "criterion"),
    [
        ("सटीकता जाँच", "सटीकता_जाँच"),
        ("ความแม่นยำ", "ความแม่นยำ"),
        ("துல்லியம்", "துல்லியம்"),
        ("Qualite\u0301", "qualité"),
        ("\u2714\ufe0f Tone [GEval]", "tone_geval"),
    ],
)
def test_a_name_in_any_script_keeps_its_marks(metric, criterion):
    assert imported(("a", metric, 1)).rows["criterion"].item() == criterion


def test_only_a_hash_of_a_rubric_is_kept():
    rows = builder()
    for name, rubric in {"a": CONTENT, "b": None, "c": [CONTENT, 2]}.items():
        rows.add_score(rows.add_case("x", name=name), "m", 1, rubric=rubric)
    rubrics = rows.imported().rows["rubric"].to_list()
    assert rubrics == [hashed_id(CONTENT), None, hashed_id([CONTENT, 2])]
