import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def stored(oloproof, example):
    return json.loads(oloproof("scores", "import", "before.csv", "after.csv", "--json").out)


def listed(oloproof, *options):
    return json.loads(oloproof("runs", "list", "--json", *options).out)


def test_stored_runs_give_the_files_report(oloproof, stored):
    before, after = (run["id"] for run in stored["runs"])
    for references in (("before", "after"), (before, after), (before[:9], after[4:11])):
        assert json.loads(oloproof("scores", "compare", *references, "--json").out) == stored


def test_importing_again_reuses_the_run_and_keeps_its_names(oloproof, stored):
    oloproof("scores", "import", "before.csv", "--name", "main", "--tool", "acme")
    oloproof("scores", "import", "before.csv")
    runs = {run["id"]: run for run in listed(oloproof)}
    again = runs[stored["runs"][0]["id"]]
    assert len(runs) == 2
    assert ({again["name"], *again["other_names"]}, again["tool"]) == ({"before", "main"}, "acme")


def test_a_name_for_two_runs_is_ambiguous(oloproof, stored):
    oloproof("scores", "import", "after.csv", "--name", "before")
    result = oloproof("scores", "compare", "before")
    assert result.code == 2
    assert all(run["id"] in result.err for run in stored["runs"])


@pytest.mark.parametrize(
    ("references", "phrase"),
    [
        (("before", "before"), "twice"),
        (("befor",), "Did you mean 'before'?"),
        (("before", ""), "no run"),
    ],
)
def test_bad_references(oloproof, stored, references, phrase):
    result = oloproof("scores", "compare", *references)
    assert result.code == 2
    assert phrase in result.err


def test_show_and_delete(oloproof, stored):
    assert "simulated-judge (v1)" in oloproof("runs", "show", "before").out
    assert oloproof("runs", "delete", "before").code == 0
    assert [run["name"] for run in listed(oloproof)] == ["after"]
    assert oloproof("runs", "delete", "before").code == 2


def test_the_store_ignores_itself_and_is_smaller_than_its_files(stored, example):
    assert (example / ".oloproof/.gitignore").read_text() == "*\n"
    sizes = [(example / name).stat().st_size for name in (".oloproof/store.sqlite", "before.csv")]
    assert sizes[0] < sizes[1]


def test_a_store_in_a_used_folder_hides_nothing_from_git(oloproof, example):
    assert oloproof("scores", "import", "before.csv", "--store", ".").code == 0
    assert not (example / ".gitignore").exists()


def test_listing_creates_nothing(oloproof, folder):
    assert listed(oloproof) == []
    assert list(folder.iterdir()) == []


def test_the_option_beats_the_variable_which_beats_pyproject(oloproof, example, monkeypatch):
    (example / "pyproject.toml").write_text('[tool.oloproof]\nstore = "project.db"\n')
    monkeypatch.chdir(example / "recipes")
    oloproof("scores", "import", "../before.csv", "--name", "project")
    monkeypatch.setenv("OLOPROOF_STORE", str(example / "variable.db"))
    oloproof("scores", "import", "../before.csv", "--name", "variable")
    oloproof(
        "scores",
        "import",
        "../before.csv",
        "--name",
        "option",
        "--store",
        f"sqlite:///{example}/option.db",
    )
    for name in ("project", "variable", "option"):
        assert [run["name"] for run in listed(oloproof, "--store", example / f"{name}.db")] == [
            name
        ]


def test_a_store_of_format_version_1_opens_whole(oloproof, folder):
    shutil.copy(FIXTURES / "store-v1.sqlite", folder)
    store = ("--store", "store-v1.sqlite")
    report = json.loads(oloproof("scores", "compare", "old", "new", "--json", *store).out)
    assert [(run["id"], run["tool"]) for run in report["runs"]] == [
        ("run_d74bb3e8eaa2d535520c", "acme"),
        ("run_4aa4d4eb6361ffc92a8a", "acme"),
    ]
    figures = ("criterion", "better", "paired", "missing", "repeats", "clusters", "candidate_mean")
    assert [[metric[key] for key in figures] for metric in report["metrics"]] == [
        ["cost", "lower", 3, 1, 2, 2, 3.0],
        ["exact", "higher", 4, 0, 1, 2, 0.75],
    ]
    assert [(judge["judges"], judge["status"]) for judge in report["judges"]] == [
        (["simulated-judge (v1)"], "unchecked"),
        ([], "deterministic"),
    ]


def test_a_copy_from_a_mistyped_store_is_no_success(oloproof, stored):
    result = oloproof("runs", "copy", "--store", "typo", "--to", "other")
    assert (result.code, "no runs to copy" in result.err) == (2, True)
