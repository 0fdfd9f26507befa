"""A run of lm-evaluation-harness is read as its results file declares, in older layouts too."""

import hashlib
import json

import pytest

from exports.support import CONTENT, FILES, noted, read, refusal, save, save_lines, values
from exports.test_lm_eval import TIME, sample

DECLARED = FILES / "lm_eval_declared"


def mean(run, criterion):
    cases = [tries[0] for tries in values(run, criterion).values()]
    return sum(cases) / len(cases)


@pytest.fixture
def run_of(tmp_path):
    """A folder with these values of `acc` by task, and groups as (members, stated result)."""

    def written(tasks, groups=None, **stated):
        groups = groups or {}
        for task, scores in tasks.items():
            rows = [sample(f"d{i}", acc=score) | {"doc_id": i} for i, score in enumerate(scores)]
            save_lines(tmp_path, rows, f"samples_{task}_{TIME}.jsonl")
        totals = {task: sum(scores) / len(scores) for task, scores in tasks.items()}
        totals |= {group: total for group, (_, total) in groups.items()}
        results = {
            "results": {name: {"acc,none": total} for name, total in totals.items()},
            "group_subtasks": {group: members for group, (members, _) in groups.items()},
            "configs": {task: {} for task in tasks},
            "n-samples": {task: {"effective": len(scores)} for task, scores in tasks.items()},
        }
        save(tmp_path, results | stated, f"results_{TIME}.json")
        return tmp_path

    return written


def test_a_group_that_is_averaged_by_task_is_not_pooled():
    before, after = read(DECLARED / "group_before"), read(DECLARED / "group_after")
    assert set(before.criteria) == {"suite_big_acc", "suite_small_acc"}
    changes = [mean(after, name) - mean(before, name) for name in before.criteria]
    assert sum(changes) / 2 == pytest.approx(-0.325)
    assert "does not pool" in after.left_out["acc"]


@pytest.mark.parametrize(
    ("groups", "criteria"),
    [
        ({}, {"a_acc", "b_acc", "c_acc"}),
        ({"all": (["a", "b", "c"], 4 / 7)}, {"acc"}),
        ({"all": (["ab", "c"], 4 / 7), "ab": (["a", "b"], 3 / 5)}, {"acc"}),
        ({"all": (["ab", "c"], 0.55), "ab": (["a", "b"], 3 / 5)}, {"ab_acc", "c_acc"}),
        ({"tag": (["a", "b", "c"], " ")}, {"a_acc", "b_acc", "c_acc"}),
    ],
)
def test_tasks_are_pooled_only_where_the_harness_pools_them(run_of, groups, criteria):
    run = read(run_of({"a": [1, 1, 1, 0], "b": [0], "c": [1, 0]}, groups))
    assert run.totals == dict.fromkeys(criteria, True)


def test_where_both_averages_agree_by_chance_either_kind_of_run_can_be_compared(run_of):
    run = read(run_of({"a": [1, 0, 1, 0], "b": [1, 0]}, {"all": (["a", "b"], 0.5)}))
    assert set(run.criteria) == {"acc", "a_acc", "b_acc"}


def test_a_group_that_lost_a_tasks_samples_is_left_out(run_of):
    folder = run_of({"a": [1, 1, 1], "b": [0]}, {"all": (["a", "b"], 0.75)})
    next(folder.glob("samples_b_*")).unlink()
    assert "the results cover 'b'" in refusal(folder)


def test_samples_that_do_not_give_the_result_are_left_out(run_of):
    assert "states a total of 0.75" in refusal(
        run_of({"a": [1, 0]}, results={"a": {"acc,none": 0.75}})
    )


def test_documents_that_are_stated_but_not_held_are_missing(run_of):
    run = read(run_of({"a": [1, 1]}, **{"n-samples": {"a": {"effective": 5}}}))
    assert list(values(run, "acc").values()).count([None]) == 3
    assert noted(run, "state 5 documents")


def test_version_0_4_6():
    run = read(DECLARED / "0_4_6")
    assert (mean(run, "acc"), len(run.case_ids)) == (0.75, 4)


def test_older_rows_take_their_filters_in_turn(tmp_path):
    rows = [
        {"doc_id": doc, "doc": {"q": doc}, "doc_hash": f"h{doc}", "em": score}
        for doc, score in [(0, 0), (1, 0), (0, 1), (1, 0)]
    ]
    path = save_lines(tmp_path, rows, f"samples_t_{TIME}.jsonl")
    assert "tells filters apart" in refusal(path)
    results = {"t": {"em,strict": 0, "em_stderr,strict": 0, "em,loose": 0.5}}
    save(tmp_path, {"results": results}, f"results_{TIME}.json")
    assert read(path).totals == {"em_strict": True, "em_loose": True}


def test_the_arrays_of_0_4_2_pair_with_todays_files(tmp_path):
    today = next(FILES.glob("lm_eval/before/samples_support_mc*"))
    rows = map(json.loads, today.read_text(encoding="utf-8").splitlines())
    kept = [{key: row[key] for key in ("doc_id", "doc", "acc", "acc_norm")} for row in rows]
    path = save(tmp_path, kept, "pretrained__model_support_mc.jsonl")
    metrics = [{"metric": name, "higher_is_better": True} for name in ("acc", "acc_norm")]
    configs = {"mc": {}, "support_mc": {"metric_list": metrics}}
    save(tmp_path, {"configs": configs}, "results.json")
    assert read(path).id == read(tmp_path).id == read(today).id


def test_documents_with_images_pair():
    before, after = read(DECLARED / "image_before"), read(DECLARED / "image_after")
    assert list(before.case_ids) == list(after.case_ids)
    assert len(before.case_ids) == 2


def test_images_that_are_logged_as_addresses_pair_and_stay_apart(tmp_path):
    def ids(address):
        rows = []
        for number in range(2):
            doc = {"page": f"<PIL.Image.Image size=9x9 at 0x{address}{number}>", "q": CONTENT}
            logged = hashlib.sha256(json.dumps(doc, indent=2).encode()).hexdigest()
            rows.append(sample("a", acc=1) | {"doc_id": number, "doc": doc, "doc_hash": logged})
        return set(read(save_lines(tmp_path, rows)).case_ids)

    assert ids("7F") == ids("8A")
    assert len(ids("7F")) == 2


def test_pass_at_k_is_scored_by_code(tmp_path):
    run = read(save_lines(tmp_path, [sample("a", **{"pass@1": 1.0, "own": 1.0})]))
    assert [name for name, each in run.criteria.items() if each.deterministic] == ["pass_1"]


def test_an_accuracy_that_a_judge_scored_is_not_code(run_of):
    def judged(prompt):
        source = f"def process_results(doc, results): return ask_judge({prompt!r})"
        return read(run_of({"a": [1]}, configs={"a": {"process_results": source}}))

    assert not judged(CONTENT).criteria["acc"].deterministic
    assert not judged(CONTENT).rubrics.equals(judged("Be kind.").rubrics)


@pytest.mark.parametrize(
    ("name", "released_id"),
    [("before", "run_b83ee465eaff1fbb94f4"), ("after", "run_2dfa38fd09ab20dca32a")],
)
def test_a_run_that_was_read_rightly_keeps_its_id(name, released_id):
    run = read(f"lm_eval/{name}")
    assert run.id == released_id
    assert run.totals == dict.fromkeys(run.criteria, True)
