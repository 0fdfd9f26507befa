"""An Inspect log is read as it declares: reducers, clusters, totals and what does not count."""

import json
import math

import pytest

from exports.support import CONTENT, FILES, noted, read, refusal, save, save_archive, values
from exports.test_inspect import header, sample
from oloproof_core import OloproofError, Source, compare
from oloproof_core.testing import check_importer
from oloproof_plugins.importers._zstandard_zip import open_archive

DECLARED = FILES / "inspect" / "declared"


def pair(name, suffix="eval"):
    return [read(DECLARED / f"{name}_{side}.{suffix}") for side in ("before", "after")]


def mean(run, criterion):
    cases = [sum(tries) / len(tries) for tries in values(run, criterion).values()]
    return sum(cases) / len(cases)


def blocks_a_claimed_gain(runs, metric):
    rule = {"id": "gain", "metric": metric, "kind": "superiority"}
    policy = {"rules": [rule], "require_validated_evaluators": False}
    return compare(*runs, policy=policy, judges=None).gate.exit_code != 0


def result(name, total, **more):
    return {"name": name, "scorer": name, "metrics": {"accuracy": {"value": total}}} | more


@pytest.fixture
def log(tmp_path):
    def written(*samples, results=None, **task):
        return save(tmp_path, header(**task) | {"samples": samples, "results": results})

    return written


def epochs(name, *scores):
    return [sample(name, epoch, s=score) for epoch, score in enumerate(scores, 1)]


def test_a_task_that_needs_every_epoch_to_pass():
    runs = pair("pass_k")
    assert [mean(run, "includes") for run in runs] == [0.5, 0]
    assert blocks_a_claimed_gain(runs, "includes")


def test_every_reducer_gives_each_sample_what_inspect_gave_it():
    run = read(DECLARED / "reducers.eval")
    with open_archive(Source(DECLARED / "reducers.eval")) as archive:
        reductions = json.loads(archive.read("reductions.json"))
    assert len(run.criteria) == len(run.totals) == 27
    for reduction in reductions:
        suffix = "" if reduction["reducer"] == "max" else f"_{reduction['reducer']}"
        for each in reduction["samples"]:
            parts = each["value"] if isinstance(each["value"], dict) else {"": each["value"]}
            for key, theirs in parts.items():
                name = f"{reduction['scorer']}_{key}".rstrip("_") + suffix
                tries = values(run, name)[each["sample_id"]]
                ours = math.nan if None in tries else sum(tries) / len(tries)
                theirs = {"C": 1, "P": 0.5, "I": 0}.get(theirs, theirs)
                assert ours == pytest.approx(theirs, nan_ok=True)


@pytest.mark.parametrize(
    ("reducer", "scores", "expected"),
    [
        ("max", [1, math.nan, 0], 1),
        ("max", [0, math.nan, 0], None),
        ("pass_k_3", [1, math.nan, 1], None),
        ("pass_k_3", [1, math.nan, 0], 0),
        ("pass_k_3", [1, 1], None),
        ("mode", [1, 0.5, math.nan], None),
        ("at_least_2", [1, 1, math.nan], True),
    ],
)
def test_an_unscored_epoch_leaves_a_sample_unscored_if_it_could_matter(
    log, reducer, scores, expected
):
    config = {"epochs": 3, "epochs_reducer": [reducer]}
    run = read(log(*epochs("a", *scores), *epochs("b", 1, 1, 1), config=config))
    assert values(run, "s")["a"] == [expected]


@pytest.mark.parametrize(("reducer", "scores"), [("max", [0.5]), ("pass_at_1", [1, 0])])
def test_a_reducer_that_gives_the_mean_changes_nothing(log, reducer, scores):
    reduced = read(log(*epochs("a", *scores), config={"epochs_reducer": [reducer]}))
    assert reduced.id == read(log(*epochs("a", *scores))).id


def test_runs_with_different_reducers_are_not_compared(log):
    runs = [read(log(*epochs("a", 1, 0), config={"epochs_reducer": [r]})) for r in ("mean", "max")]
    with pytest.raises(OloproofError, match="version changed"):
        compare(*runs, judges=None)


def test_a_reducer_of_the_tasks_own_is_left_out(log):
    assert "reduced by" in refusal(log(*epochs("a", 1, 0), config={"epochs_reducer": ["mine"]}))


def test_declared_clusters():
    runs = pair("clusters")
    assert [run.clusters.n_unique() for run in runs] == [6, 6]
    assert blocks_a_claimed_gain(runs, "includes")


def test_clusters_that_the_summaries_lack_come_from_the_samples(tmp_path):
    metrics = [{"name": "inspect_ai/stderr", "options": {"cluster": "doc"}}]
    members = {"header.json": header(metrics=metrics), "summaries.json": [sample("a", s=1)]}
    assert "clusters its samples by 'doc'" in refusal(save_archive(tmp_path, members))
    members["samples/a_epoch_1.json"] = sample("a", s=1, more={"metadata": {"doc": "d1"}})
    assert list(read(save_archive(tmp_path, members)).clusters) == ["d1"]


def test_groups_of_unequal_size_that_are_averaged_are_not_pooled():
    run = read(DECLARED / "groups.eval")
    assert run.totals == {"includes_big": True, "includes_small": True}
    assert "averages groups" in run.left_out["includes"]
    assert run.clusters.n_unique() == 3


def test_invalidated_samples_are_missing():
    runs = pair("invalidated")
    assert list(values(runs[1], "includes").values()).count([None]) == 20
    assert blocks_a_claimed_gain(runs, "includes")


@pytest.mark.parametrize("side", ["before", "after"])
def test_values_that_the_task_maps_itself_are_left_out(side):
    with pytest.raises(OloproofError) as caught:
        read(DECLARED / f"custom_values_{side}.eval", scales={"points": (0, 2)})
    assert str(caught.value).count("the file states a total") == 3


def test_a_mapping_with_no_total_to_check_it_by_is_left_out(log):
    metrics = [{"name": "inspect_ai/accuracy", "options": {"to_float": "to_float"}}]
    assert "maps its values" in refusal(
        log(sample("a", s=1), scorers=[{"name": "s", "metrics": metrics}])
    )


def test_samples_that_a_scorer_declines_in_both_runs_are_not_counted():
    before, after = pair("not_applicable")
    assert len(before.case_ids) == len(after.case_ids) == 30
    assert mean(after, "refund_ok") - mean(before, "refund_ok") == pytest.approx(0.6)
    assert not blocks_a_claimed_gain([before, after], "refund_ok")


def test_a_sample_that_is_declined_in_one_run_is_missing(log):
    names = [f"c{index}" for index in range(60)]
    before = read(log(*(sample(name, s=int(name < "c3")) for name in names)))
    after = read(log(*(sample(n, s=1) if "c2" < n < "c4" else sample(n) for n in names)))
    assert blocks_a_claimed_gain([before, after], "s")


@pytest.mark.parametrize(
    "failure",
    [{"explanation": f"Grade not found in model output: {CONTENT}"}, {"reason": "grader_failed"}],
)
def test_a_judges_failure_is_no_zero(log, failure):
    failed = sample("b") | {"scores": {"s": {"value": "I"} | failure}}
    run = read(log(sample("a", s="C"), failed, results={"scores": [result("s", 0.5)]}))
    assert (values(run, "s"), run.totals) == ({"a": [1], "b": [None]}, {"s": True})


def test_metrics_listed_by_key():
    run = read(DECLARED / "listed_metrics.json")
    assert (mean(run, "checker_answer_right"), len(run.case_ids)) == (0.75, 4)
    assert run.totals == {"checker_answer_right": True}


def test_a_key_in_another_script_is_a_name_if_the_samples_share_it(log):
    run = read(log(sample("a", s={"ความแม่นยำ": 1, "คำตอบ": 1}), sample("b", s={"ความแม่นยำ": 0})))
    assert set(run.criteria) == {"s_ความแม่นยำ"}


@pytest.mark.parametrize(("dataset", "absent"), [({"sample_ids": ["a", "b"]}, {"b"}), ({}, set())])
def test_samples_that_are_stated_but_not_held_are_missing(log, dataset, absent):
    run = read(log(sample("a", s=1), results={"total_samples": 2}, dataset=dataset))
    assert sorted(values(run, "s").values(), key=str) == [[1], [None]]
    assert absent <= set(run.case_ids)
    assert noted(run, "fewer samples than it states")


def test_ids_beyond_a_limit_are_not_missing(log):
    path = log(sample("a", s=1), results={"total_samples": 1}, dataset={"sample_ids": ["a", "b"]})
    assert list(read(path).case_ids) == ["a"]


def test_samples_that_differ_only_in_an_image_stay_apart():
    assert len(read(DECLARED / "images.eval").case_ids) == 3


def test_samples_that_differ_only_in_a_free_text_id_stay_apart(log):
    run = read(log(sample("try one", input="q", s=1), sample("try two", input="q", s=0)))
    assert len(run.case_ids) == 2


def graded(log, options, **more):
    scorers = [{"name": "model_graded_qa", "options": {"template": "{rubric} {context}"} | options}]
    return read(log(sample("a", model_graded_qa="C", more=more), scorers=scorers))


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ({"template": CONTENT}, {}),
        ({}, {"target": CONTENT}),
        ({}, {"metadata": {"rubric": CONTENT}}),
    ],
)
def test_a_reworded_rubric_is_refused(log, options, more):
    runs = graded(log, {}), graded(log, options, **more)
    assert runs[0].id == runs[1].id
    with pytest.raises(OloproofError, match="rubric"):
        compare(*runs, judges=None)


def test_what_a_solver_writes_is_no_part_of_the_rubric(log):
    first, second = (graded(log, {}, metadata={"context": text}) for text in "ab")
    assert first.rubrics.equals(second.rubrics)


def test_a_scorer_with_a_built_ins_name_and_a_judge_is_not_code(log):
    scorers = [{"name": "match", "options": {"judge_model": "j"}}]
    assert not read(log(sample("a", match="C"), scorers=scorers)).criteria["match"].deterministic


def test_a_log_of_version_1(log):
    only = sample("a") | {"score": {"value": "C"}}
    scorer = {"name": "model_graded_fact", "params": {"model": "j"}}
    run = read(log(only, results={"scorer": scorer, "metrics": {"accuracy": {"value": 1}}}))
    assert run.totals == {"model_graded_fact": True}
    assert run.criteria["model_graded_fact"].judges == (("j", ""),)


@pytest.mark.parametrize(
    ("name", "released_id"),
    [
        ("before.eval", "run_259af57c41f18f68abe6"),
        ("after.json", "run_1b49f77d364eb3f46239"),
        ("noids_before.eval", "run_4af0b9cb41b5023b384a"),
        ("old_deflate.eval", "run_5bcc494ed4230bddde37"),
    ],
)
def test_a_log_that_was_read_rightly_keeps_its_run_id(name, released_id):
    assert read(f"inspect/{name}").id == released_id


def test_the_conformance_kit_checks_totals(log):
    check_importer("inspect", FILES / "inspect/before.eval", marker="SECRET", totals=["includes"])
    wrong = log(sample("a", s=1, t=1), results={"scores": [result("s", 0.5)]})
    with pytest.raises(AssertionError, match="do not give the tool's own total"):
        check_importer("inspect", wrong, marker=None)
    with pytest.raises(AssertionError, match="does not check t against"):
        check_importer("inspect", log(sample("a", t=1)), marker=None, totals=["t"])
