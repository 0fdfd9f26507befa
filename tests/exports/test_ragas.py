"""Ragas's tables, as its versions and its users write them."""

import json

import pandas as pd
import polars as pl
import pytest

from exports.support import FILES, case_ids, noted, read, save, save_lines, stated, values


def table(folder, *rows, suffix="csv"):
    frame = pd.DataFrame(rows)
    if suffix == "csv":
        frame.to_csv(folder / "results.csv")
    else:
        frame.to_json(folder / "results.json", orient="records")
    return folder / f"results.{suffix}"


def test_the_names_before_0_2(tmp_path):
    old = {"user_input": "question", "retrieved_contexts": "contexts", "response": "answer"}
    frame = pd.read_csv(FILES / "ragas/before.csv").rename(
        columns=old | {"reference": "ground_truth"}
    )
    assert read(table(tmp_path, *frame.to_dict("records"))).id == read("ragas/before.csv").id


def test_a_conversation_is_known_by_the_users_turns(tmp_path):
    def ids(reply, suffix):
        turns = [
            {"content": "hi", "type": "human", "metadata": None},
            {"content": reply, "type": "ai"},
        ]
        return case_ids(
            read(table(tmp_path, {"user_input": turns, "topic_adherence": 1}, suffix=suffix))
        )

    assert ids("one", "csv") == ids("another", "json")


def test_one_question_with_two_references_is_two_cases(tmp_path):
    rows = [{"user_input": "q", "reference": each, "faithfulness": 1} for each in "aab"]
    assert sorted(values(read(table(tmp_path, *rows)), "faithfulness").values()) == [[1], [1, 1]]


def test_what_the_built_in_metrics_mean(tmp_path):
    row = {"user_input": "q", "noise_sensitivity(mode=relevant)": 0, "bleu_score": 0.2}
    row |= {"domain_specific_rubrics": 1, "answer_relevancy": 1.0000000000000002}
    run = read(save_lines(tmp_path, [row | {"response_time": 0.3, "question_id": 1}]))
    assert stated(run, "noise_sensitivity_mode_relevant", "better") == {"lower"}
    assert run.criteria["domain_specific_rubrics"].high == 5
    assert stated(run, "answer_relevancy", "score") == {1}
    assert len(run.criteria) == 4 and noted(run, "not read as scores: response_time")


def test_a_result_saved_whole_gives_its_value(tmp_path):
    cells = ["pass, reason='SECRET-CONTENT, fine'", "fail", "None, reason='Error executing'"]
    rows = [{"id": f"q{n}", "ok": f"MetricResult(value={cell})"} for n, cell in enumerate(cells)]
    assert values(read(table(tmp_path, *rows)), "ok") == {"q0": [True], "q1": [False], "q2": [None]}


@pytest.mark.parametrize("word", ["AVERAGE", "Total"])
def test_a_closing_row_is_no_case(tmp_path, word):
    rows = [{"user_input": each, "faithfulness": 0.5} for each in ("q", word)]
    assert len(case_ids(read(table(tmp_path, *rows)))) == 1


def test_the_user_picks_metrics_and_clusters():
    run = read("ragas/before.csv", metrics=["faithfulness"], cluster="reference")
    assert (
        list(run.criteria) == ["faithfulness"] and len(stated(run, "faithfulness", "cluster")) == 10
    )


def test_every_form_of_a_table_gives_one_run(tmp_path):
    frame = pd.read_json(FILES / "ragas/before.jsonl", lines=True, precise_float=True)
    frame = frame.assign(instance_rubrics=3, rubrics=[{"score1": "SECRET-CONTENT"}] * len(frame))
    rows = json.loads(frame.to_json(orient="records"))
    frame.to_csv(tmp_path / "results.csv.gz")
    titled = frame.rename(columns=lambda name: name.replace("_", " ").title())
    (tmp_path / "titled.csv").write_text("Results\n\n" + titled.to_csv(sep=";", decimal=","))
    pl.DataFrame(rows).write_parquet(tmp_path / "results.parquet")
    frame.to_excel(tmp_path / "results.xlsx")
    save_lines(tmp_path, rows)
    runs = [read(path) for path in tmp_path.iterdir()]
    assert len({run.id for run in runs}) == 1
    assert all(stated(run, "instance_rubrics", "rubric") != {None} for run in runs)


@pytest.mark.parametrize("save_as", [save, save_lines])
def test_a_nan_after_plain_rows_loses_and_repeats_none(tmp_path, save_as):
    scores = [0.25, float("nan"), 0.5]
    rows = [{"id": f"q{n}", "user_input": n, "faithfulness": s} for n, s in enumerate(scores)]
    run = read(save_as(tmp_path, rows))
    assert values(run, "faithfulness") == {"q0": [0.25], "q1": [None], "q2": [0.5]}
