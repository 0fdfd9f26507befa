import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from exports.support import FILES
from oloproof_core import read_run

PAIR = ("scores", "import", "before.csv", "after.csv")
TWO_PROMPTS = FILES / "promptfoo/two_prompts.json"


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ("release.yaml", "evaluator_not_validated"),
        ("statistics-only.yaml", "interval_overlaps_zero"),
    ],
)
def test_the_example_tells_its_story(oloproof, example, policy, reason):
    result = oloproof(*PAIR, "--policy", policy)
    lines = result.out.splitlines()
    assert result.code == 3
    assert "faithfulness: +0.022 [-0.013, +0.057] · 150 paired · 0 missing · 0 excluded" in lines
    assert (
        "faithfulness_passed: +4.7 points [-4.8, +14.1] · 150 paired · 0 missing · 0 excluded"
        in lines
    )
    assert lines[-4:] == [
        "Decisions",
        f"  score-went-up      faithfulness         superiority  INSUFFICIENT_EVIDENCE  {reason}",
        f"  more-answers-pass  faithfulness_passed  superiority  INSUFFICIENT_EVIDENCE  {reason}",
        "Gate: BLOCK (exit 3)",
    ]
    assert len(lines) <= 30


def test_the_examples_script_makes_its_files(example, tmp_path_factory):
    again = tmp_path_factory.mktemp("again")
    subprocess.run([sys.executable, "make_exports.py", again], check=True)
    made = {file.name: file.read_bytes() for file in again.iterdir()}
    assert len(made) == 4
    assert made == {name: (example / name).read_bytes() for name in made}


def test_init_never_overwrites(oloproof, folder):
    (folder / "release.yaml").write_text("mine")
    assert oloproof("init", ".").code == 2
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"release.yaml": "mine"}


def test_json_without_a_policy(oloproof, example):
    result = oloproof(*PAIR, "--json", "--tool", "acme", "--name", "old", "--name", "new")
    report = json.loads(result.out)
    assert (result.code, report["gate"], report["decisions"], report["schema_version"]) == (
        0,
        None,
        [],
        1,
    )
    assert [(run["name"], run["tool"]) for run in report["runs"]] == [
        ("old", "acme"),
        ("new", "acme"),
    ]
    rate = report["metrics"][1]
    assert (rate["kind"], rate["estimate"], rate["paired"]) == (
        "pass_fail",
        pytest.approx(7 / 150),
        150,
    )
    assert "scored" not in rate


def test_one_file_is_described(oloproof, example):
    rate = json.loads(oloproof("scores", "import", "after.csv", "--json").out)["metrics"][1]
    assert (rate["estimate"], rate["scored"], "paired" in rate) == (pytest.approx(0.68), 150, False)


def test_markdown_is_alone_on_standard_output(oloproof, example):
    result = oloproof(*PAIR, "--policy", "statistics-only.yaml", "--summary", "markdown")
    assert result.code == 3
    assert result.out.startswith("## Is it real?\n")
    assert len(re.findall(r"^- .*not established.*interval_overlaps_zero", result.out, re.M)) == 2
    assert "The check is off" in result.out
    assert "Decisions" in result.err
    assert "Decisions" not in result.out


def test_reports_are_written_by_suffix(oloproof, example):
    files = [
        part for suffix in ("md", "json", "xml", "HTML") for part in ("--report", f"r.{suffix}")
    ]
    assert oloproof(*PAIR, "--policy", "release.yaml", *files).code == 3
    assert json.loads((example / "r.json").read_text())["gate"] == {
        "outcome": "BLOCK",
        "exit_code": 3,
    }
    for name, mark in (("r.md", "## Is it"), ("r.xml", "<testcase"), ("r.HTML", "<html")):
        assert mark in (example / name).read_text()


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ((), "give one file"),
        (("before.csv", "after.csv", "after.csv"), "give one file"),
        (("before.csv", ""), "empty"),
        (("--baseline", "before.csv"), "give both"),
        (("--baseline", "", "--candidate", "after.csv"), "give both"),
        (("before.csv", "./before.csv"), "given twice"),
        (("before.csv", "absent.csv"), "absent.csv: cannot read"),
        (("before.csv", "recipes"), "unknown format"),
        (("before.csv", "--policy", ""), "empty"),
        (("before.csv", "--store", ""), "empty"),
        (("before.csv", "--store", "mongo://x"), "no store 'mongo'"),
        (("before.csv", "--from", "cvs"), "Did you mean 'csv'?"),
        (("before.csv", "--summary", "markdwn"), "Did you mean 'markdown'?"),
        (("before.csv", "--summary", "markdown", "--json"), "not both"),
        (("before.csv", "--report", "r.pdf"), "no reporter"),
        (("before.csv", "--report", "absent/r.md"), "cannot write"),
        (("before.csv", "--report", "before.csv"), "one of the inputs"),
        (("before.csv", "--name", "a", "--name", "b"), "--name"),
        (("before.csv", "--name", "n" * 513), "limit of 512"),
        (("before.csv", "--policy", "release.yaml"), "no rule can be decided"),
    ],
)
def test_bad_usage_stores_nothing(oloproof, example, arguments, phrase):
    result = oloproof("scores", "import", *arguments)
    assert (result.code, result.out) == (2, "")
    assert phrase in result.err
    assert not (example / ".oloproof").exists()


def test_an_unexpected_error_is_exit_2_and_quotes_nothing(oloproof, example, monkeypatch):
    def fail(*_):
        raise KeyError("SECRET-CONTENT")

    monkeypatch.setattr("oloproof_core.api.compare.build_report", fail)
    result = oloproof(*PAIR)
    assert result.code == 2
    assert "KeyError" in result.err
    assert "SECRET" not in result.err


def test_suggested_commands_carry_the_store_and_the_judges_file(oloproof, example):
    Path("j.jsonl").touch()
    out = oloproof(*PAIR, "--store", "my runs", "--judges", "j.jsonl").out
    assert ".csv --store 'my runs' --judges j.jsonl\n" in out


def test_names_stay_text(oloproof, folder):
    from markdown_it import MarkdownIt

    name = "<b>*x*</b>|[a](b)`c`\x1b[31m\n# Gate: ALLOW"
    for file, passed in (("a.json", True), ("b.json", False)):
        rows = [
            {"case_id": case, "criterion": name, "passed": passed, "judge": name}
            for case in (name, "q")
        ]
        (folder / file).write_text(json.dumps(rows))
    result = oloproof(
        "scores",
        "import",
        "a.json",
        "b.json",
        "--name",
        name,
        "--summary",
        "markdown",
        "--free-text",
        "keep",
    )
    html = MarkdownIt("commonmark").enable("table").render(result.out)
    assert not re.search("<(b|em|a|h1)[ >]", html)
    assert html.count("<td>") == 6
    for text in (
        result.out,
        result.err,
        oloproof("runs", "list").out,
        oloproof("evaluators", "list").out,
    ):
        assert "\x1b" not in text
        assert "\n# Gate" not in text
        assert "Gate: ALLOW" in text


@pytest.mark.parametrize(
    ("file", "picks"), [("before.csv", ("a", "b")), (TWO_PROMPTS, ("2", "terse"))]
)
def test_two_selections_of_one_run_are_refused(oloproof, example, file, picks):
    result = oloproof("scores", "import", file, "--select", picks[0], "--select", picks[1])
    assert result.code == 2
    assert "pick the same run" in result.err


@pytest.mark.parametrize("precious", ["deepeval/after.json", "promptfoo/after.jsonl"])
def test_convert_given_two_exports_keeps_the_second(oloproof, folder, precious):
    out = folder / (FILES / precious).name
    out.write_bytes(content := (FILES / precious).read_bytes())
    result = oloproof("scores", "convert", FILES / "deepeval/before.json", out)
    assert (result.code, out.read_bytes()) == (2, content)
    assert "not a scores file" in result.err


@pytest.mark.parametrize("out", ["b.csv", "b.json", "b.jsonl", "b.parquet"])
def test_convert_updates_an_earlier_baseline(oloproof, folder, out):
    for export in (FILES / "deepeval/before.json", FILES / "deepeval/after.json"):
        assert oloproof("scores", "convert", export, out).code == 0
        assert read_run(out).id == read_run(export).id


@pytest.mark.parametrize(("export", "hashed"), [("unnamed_before", True), ("before", False)])
def test_a_sheet_of_hashed_ids_says_how_to_find_them(oloproof, folder, export, hashed):
    oloproof("scores", "import", FILES / f"deepeval/{export}.json")
    sample = ("--criterion", "bias_passed", "--sample", "5", "--out", "sheet.csv")
    result = oloproof("labels", "export", export, *sample)
    assert (result.code, "scores locate" in result.out) == (0, hashed)
