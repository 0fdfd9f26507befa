import math
import shutil

import pytest

from exports.support import (
    CONTENT,
    FILES,
    case_ids,
    noted,
    read,
    refusal,
    save,
    save_lines,
    stated,
    values,
)

TIME = "2027-01-02T18-35-26.674237"


def sample(id, **metrics):
    doc = {"id": id, "question": f"{CONTENT}\u2028{id}"}
    fixed = {"doc_id": 0, "doc": doc, "doc_hash": id, "filter": "none", "metrics": list(metrics)}
    return fixed | metrics


@pytest.fixture
def samples(tmp_path):
    return lambda *rows, task="my_task": save_lines(tmp_path, rows, f"samples_{task}_{TIME}.jsonl")


def test_a_folder_holds_every_task_and_each_filter_is_a_criterion():
    run = read("lm_eval/before")
    assert set(run.criteria) == {"acc", "acc_norm", "exact_match_strict", "exact_match_upper"}
    assert all(criterion.deterministic for criterion in run.criteria.values())


def test_several_runs_in_a_folder_need_select(tmp_path):
    for run in ("before", "after"):
        shutil.copytree(FILES / "lm_eval" / run, tmp_path, dirs_exist_ok=True)
    assert TIME in refusal(tmp_path)
    assert read(tmp_path, select=TIME).id == read("lm_eval/before").id
    assert read("lm_eval", select="after").id == read("lm_eval/after").id


def test_tasks_that_share_ids_stay_apart(samples, tmp_path):
    samples(sample("a", acc=1.0), task="one")
    samples(sample("a", acc=0.0), task="two")
    assert values(read(tmp_path), "one_acc") == {"one/a": [True]}
    assert values(read(tmp_path), "two_acc") == {"two/a": [False]}


def test_a_renamed_file_has_no_task(tmp_path):
    run = read(save_lines(tmp_path, [sample("a", acc=1.0)]))
    assert case_ids(run) == {"a"}
    assert noted(run, "renamed")


def test_only_scalars_that_are_averaged_are_imported(samples, tmp_path):
    config = {"metric_list": [{"metric": "mid", "aggregation": "median"}]}
    save(tmp_path, {"configs": {"my_task": config}}, f"results_{TIME}.json")
    metrics = {"bleu": [CONTENT, CONTENT], "f1": [1, 0], "perplexity": -2.5, "mid": 0.5, "acc": 1}
    run = read(samples(sample("a", **metrics)))
    assert set(run.criteria) == {"acc"}
    assert sum("Left out" in note for note in run.notes) == 4


def test_direction_comes_from_the_results_file(samples, tmp_path):
    path = samples(sample("a", wer=0.2))
    assert noted(read(path), "higher is assumed")
    save(tmp_path, {"higher_is_better": {"my_task": {"wer": False}}}, f"results_{TIME}.json")
    assert stated(read(path), "wer", "better") == {"lower"}


def test_kind_comes_from_the_metric(samples):
    run = read(samples(sample("a", f1=1.0, exact_match=1.0, own=True, acc=0.4)))
    assert {name: criterion.kind for name, criterion in run.criteria.items()} == {
        "f1": "score",
        "exact_match": "pass_fail",
        "own": "pass_fail",
        "acc": "score",
    }


def test_nan_is_unscored_and_every_line_is_read_once(samples):
    path = samples(sample("a", acc=1.0), sample("b", acc=math.nan), sample("c", acc=0.0))
    assert list(values(read(path), "acc").values()) == [[True], [None], [False]]


def test_a_truncated_file_names_the_line(samples):
    path = samples(sample("a", acc=1.0), sample("b", acc=1.0))
    path.write_bytes(path.read_bytes()[:-9])
    assert "line 2" in refusal(path)
