"""Phoenix's downloads, edited into what else the tool writes."""

import csv

from exports.support import FILES, load, read, save, stated, values


def experiment(folder, *annotations, **shared):
    runs = [
        {"example_id": f"e{n}", "repetition_number": 1, "input": {"n": n}, "annotations": given}
        | shared
        for n, given in enumerate(annotations)
    ]
    return save(folder, runs)


def test_a_fresh_upload_keeps_its_case_ids(tmp_path):
    runs = load("phoenix/before.json")
    for run, other in zip(runs, load("phoenix/before.json")[::-1], strict=True):
        run["example_id"] = other["example_id"]
    assert read(save(tmp_path, runs)).id == read("phoenix/before.json").id


def test_examples_with_one_input_are_not_repeats(tmp_path):
    scored = [{"name": "a", "score": 0.5}]
    assert len(values(read(experiment(tmp_path, scored, scored, input={})), "a")) == 2
    repeated = experiment(tmp_path, scored, scored, input={}, example_id="e")
    assert list(values(read(repeated), "a").values()) == [[0.5, 0.5]]


def test_labels_give_verdicts_and_directions(tmp_path):
    run = read(
        experiment(
            tmp_path,
            [
                {"name": "made_up", "label": "factual", "score": 0, "metadata": {"model": "j-1"}},
                {"name": "grounded", "label": "factual", "score": 1},
                {"name": "check", "label": "fail"},
            ],
        )
    )
    assert stated(run, "made_up", "better") == {"lower"} and stated(run, "made_up", "judge") == {
        "j-1"
    }
    assert stated(run, "grounded", "better") <= {"higher", None}
    assert list(values(run, "check").values()) == [[False]]


def test_an_unreadable_grade_or_an_error_is_unscored(tmp_path):
    run = read(
        experiment(
            tmp_path,
            [{"name": "a", "score": 1}],
            [{"name": "a", "label": "NOT_PARSABLE", "score": 0}],
            [{"name": "evaluator", "error": "SECRET-CONTENT"}],
        )
    )
    assert set(run.criteria) == {"a"}
    assert sorted(values(run, "a").values(), key=str) == [[1], [None], [None]]


def test_retitled_headers_and_padded_cells_change_nothing(tmp_path):
    header, *runs = csv.reader((FILES / "phoenix/before.csv").read_text().splitlines())
    titles = [name.replace("_", " ").title() if "_" in name else name for name in header]
    with (tmp_path / "runs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([titles, *([f" {cell}" for cell in run] for run in runs)])
    assert read(tmp_path / "runs.csv").id == read("phoenix/before.csv").id
