"""pytest's JUnit XML, some of it written here by the installed pytest."""

import subprocess
import sys

import pytest

from exports.support import FILES, case_ids, noted, read, refusal, stated, values
from oloproof_core import OloproofError, compare

SUITE = """
import pytest

@pytest.mark.parametrize("word, wanted", [("größe", {}), ("a[1]", {}), ("c", {})])
def test_words(word, wanted, record_property):
    record_property("grounded", word != "c")
    record_property("cost", 0.002)
    record_property("judge", "judge-1")
    if word == "c":
        pytest.fail("SECRET-CONTENT")

@pytest.mark.parametrize("case", [{}, {}])
def test_positions(case, record_property):
    record_property("fluency", 0.5)

class TestPlain:
    def test_holds(self): pass
    def test_breaks(self): assert 1 == 2
    def test_crashes(self): raise KeyError
    @pytest.mark.xfail(run=False)
    def test_not_run(self): pass
"""


def run_pytest(folder, code):
    (folder / "test_it.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--junitxml=out.xml"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return folder / "out.xml"


def report(folder, *tests, name="tests.xml", **totals):
    stated = " ".join(f'{key}="{count}"' for key, count in totals.items())
    cases = "".join(f'<testcase classname="m" name="{n}">{body}</testcase>' for n, body in tests)
    (folder / name).write_text(f"<testsuite {stated}>{cases}</testsuite>", encoding="utf-8")
    return folder / name


def properties(*pairs):
    listed = "".join(f'<property name="{name}" value="{value}"/>' for name, value in pairs)
    return f"<properties>{listed}</properties>"


FAILED = '<failure message="assert False"/>'


def test_a_suite_as_pytest_writes_it(tmp_path):
    run = read(run_pytest(tmp_path, SUITE))
    assert set(run.criteria) == {"test_words", "grounded", "plain_tests"}
    words = values(run, "test_words")
    assert words["test_it.test_words/größe"] == [True] and words["test_it.test_words/c"] == [False]
    assert values(run, "grounded") == words and stated(run, "grounded", "judge") == {"judge-1"}
    assert values(run, "plain_tests") == {
        "test_it.TestPlain.test_holds": [True],
        "test_it.TestPlain.test_breaks": [False],
        "test_it.TestPlain.test_crashes": [None],
        "test_it.TestPlain.test_not_run": [None],
    }
    assert set(run.left_out) == {"test_positions", "fluency"} and noted(
        run, "not read as scores: cost"
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent_module", "collection failure"),
        ("def test_a(): pass\ndef test_b(): raise KeyboardInterrupt", "interrupted"),
    ],
)
def test_a_run_that_did_not_finish_is_refused(tmp_path, code, cause):
    assert cause in refusal(run_pytest(tmp_path, code))


def test_positions_pair_only_on_the_users_word():
    rules = [{"id": "floor", "metric": "test_by_position", "min": 0.1}]
    with pytest.raises(OloproofError, match="only by position"):
        compare(FILES / "junit/noids_before.xml", policy={"rules": rules}, judges=None)
    run = read("junit/noids_before.xml", case_id="name")
    assert values(run, "test_by_position")["tests.test_noids.test_by_position/case1"] == [False]


@pytest.mark.parametrize(
    ("ids", "cases"),
    [
        (["a-1-2", "b-1-2", "a-2-2", "b-2-2"], 2),
        (["1-3", "2-3", "3-3"], 1),
        (["a-1-2", "b-2-2"], 2),
        (["1-2", "2-2", "3-2"], 3),
        (["q0", "q1"], 2),
        (["gpt4", "gpt5"], 2),
    ],
)
def test_repeats_are_told_from_ids_that_resemble_them(tmp_path, ids, cases):
    run = read(report(tmp_path, *[(f"test_a[{each}]", "") for each in ids]))
    assert len(case_ids(run)) == cases and run.to_frame().height == len(ids)


def test_a_rerun_that_crashed_does_not_keep_the_earlier_score(tmp_path):
    first = properties(("quality", 0.9))
    crashed = first + '<failure message="openai.APIError: down"/>'
    run = read(report(tmp_path, ("t[a]", first), ("t[a]", crashed), ("t[b]", first)))
    assert values(run, "quality") == {"m.t/a": [None], "m.t/b": [0.9]}


def test_a_later_pass_does_not_erase_a_failure(tmp_path):
    run = read(report(tmp_path, ("t[a]", FAILED), ("t[a]", ""), ("t[b]", FAILED + "<skipped/>")))
    assert values(run, "t") == {"m.t/a": [False, True], "m.t/b": [False]}


def test_failures_that_were_removed_are_missed(tmp_path):
    assert "states a total of 2" in refusal(report(tmp_path, ("t[a]", FAILED), failures=2))


def test_a_reworded_rubric_is_refused(tmp_path):
    files = [
        report(tmp_path, ("t[a]", properties(("tone", 1), ("rubric", text))), name=f"{text}.xml")
        for text in ("strict", "loose")
    ]
    with pytest.raises(OloproofError, match="rubric"):
        compare(*files, judges=None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "x"><!ENTITY c "&b;&b;">]><testsuite name="&c;"/>', "DOCTYPE"),
        ("<testsuite>" + "<a>" * 1000, "nesting"),
        ('<testsuite><testcase name="SECRET-CONTENT', "truncated"),
        ("<testsuites/>", "no scores"),
    ],
    ids=["entities", "nested", "cut", "empty"],
)
def test_bad_xml_is_refused(tmp_path, text, cause):
    (tmp_path / "tests.xml").write_text(text)
    assert cause in refusal(tmp_path / "tests.xml")


def test_recognising_another_format_loads_no_xml_parser():
    code = (
        "import sys, oloproof_core as o; o.read_run(sys.argv[1]); print('pyexpat' in sys.modules)"
    )
    command = [sys.executable, "-c", code, FILES / "phoenix/before.json"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
