"""No output replaces a file that Oloproof could not have written there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from exports.support import FILES
from oloproof_core.kit import write_whole

PAIR = ("scores", "import", "before.csv", "after.csv")
LABELS = "case_id,criterion,passed\nq001,faithfulness_passed,true\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("before.json", (FILES / "deepeval/before.json").read_text("utf-8")),
        ("README.md", "# Our bot\n\nOloproof asks: Is it real?\n"),
        ("index.html", "<!doctype html>\n<title>Our bot</title>"),
        ("junit.xml", '<?xml version="1.0"?>\n<testsuites name="pytest"/>'),
    ],
    ids=lambda value: value[:12],
)
def test_a_report_keeps_any_other_file(oloproof, example, name, text):
    Path(name).write_text(text, "utf-8")
    result = oloproof(*PAIR, "--report", "new.md", "--report", name)
    assert (result.code, Path(name).read_text("utf-8")) == (2, text)
    assert "is not a report" in result.err
    assert not Path("new.md").exists()


@pytest.mark.parametrize("name", ["r.md", "r.json", "r.xml", "r.html"])
def test_a_report_replaces_an_earlier_one(oloproof, example, name):
    Path(name).touch()
    assert oloproof("scores", "import", "after.csv", "--report", name).code == 0
    first = Path(name).read_bytes()
    assert oloproof(*PAIR, "--policy", "release.yaml", "--report", name).code == 3
    assert Path(name).read_bytes() != first


def test_convert_keeps_a_label_file(oloproof, example):
    Path("labels.csv").write_text(LABELS)
    assert oloproof("scores", "convert", "after.csv", "labels.csv").code == 2
    assert Path("labels.csv").read_text() == LABELS


def test_nothing_in_an_input_folder_is_replaced(oloproof, folder):
    shutil.copytree(FILES / "lm_eval/before", "results")
    assert oloproof("scores", "convert", "results", "results/kept.csv").code == 0
    result = oloproof("scores", "convert", "results", "results/kept.csv")
    assert (result.code, "in an input folder" in result.err) == (2, True)


def test_a_killed_writer_leaves_nothing_beside_the_judges_file(oloproof, example):
    oloproof("scores", "import", "before.csv")
    files = set(example.iterdir())
    dies = (
        "import os, pathlib, sys; pathlib.Path.replace = lambda *_: os._exit(9);"
        "from oloproof_core.cli import main; main(sys.argv[1:])"
    )
    line = ["labels", "import", "before.simulated-people.csv", "--run", "before", "--by", "sim"]
    assert subprocess.run([sys.executable, "-c", dies, *line]).returncode == 9
    assert set(example.iterdir()) == files


def test_a_later_write_clears_an_abandoned_draft(folder):
    old, live = Path(".r.md.0123abcd.tmp"), Path(".r.md.4567abcd.tmp")
    old.touch()
    live.touch()
    os.utime(old, (0, 0))
    write_whole("r.md", b"new")
    assert sorted(file.name for file in folder.iterdir()) == [live.name, "r.md"]
