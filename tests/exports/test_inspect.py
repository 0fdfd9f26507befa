import json
import math
import struct
import zipfile
import zlib

import pytest

from exports.support import (
    CONTENT,
    FILES,
    case_ids,
    load,
    noted,
    read,
    refusal,
    save,
    save_archive,
    stated,
    values,
)
from oloproof_plugins.importers._zstandard_zip import zstd


def sample(id, epoch=1, input=None, more=None, **scores):
    scores = {name: {"value": value} for name, value in scores.items()}
    return {"id": id, "epoch": epoch, "input": input or f"{CONTENT} {id}", "scores": scores} | (
        more or {}
    )


def header(status="success", **task):
    return {"version": 2, "status": status, "eval": {"model": "app"} | task}


@pytest.fixture
def log(tmp_path):
    return lambda *samples, **task: save(tmp_path, header(**task) | {"samples": samples})


def with_summaries(folder, compressed, method, content, stated_size=None):
    """A log whose summaries are these compressed bytes, as `zipfile` cannot be made to write."""
    path = folder / "log.eval"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(header()))
        archive.writestr("summaries.json", compressed)
    data = bytearray(path.read_bytes())
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, method)
    struct.pack_into("<I", data, entry + 16, zlib.crc32(content))
    struct.pack_into("<I", data, entry + 24, stated_size or len(content))
    path.write_bytes(data)
    return path


def test_a_member_in_several_frames(tmp_path):
    content = json.dumps([sample("a", s=0.5)]).encode()
    frames = zstd.compress(content[:20]) + zstd.compress(content[20:])
    assert values(read(with_summaries(tmp_path, frames, 93, content)), "s") == {"a": [0.5]}


@pytest.mark.parametrize(("stated_size", "cause"), [(3 * 1024**3, "2 GiB"), (100, "damaged")])
def test_a_zip_bomb_is_refused_whatever_size_it_states(tmp_path, stated_size, cause):
    three_gibibytes = zstd.compress(b" " * 1024**2) * 3 * 1024
    assert cause in refusal(with_summaries(tmp_path, three_gibibytes, 93, b"", stated_size))


def test_a_truncated_archive(tmp_path):
    (tmp_path / "cut").write_bytes((FILES / "inspect/before.eval").read_bytes()[:-500])
    assert "truncated" in refusal(tmp_path / "cut")


def test_transcripts_and_reductions_are_not_opened(tmp_path):
    members = {
        "samples/a/b_epoch_2_epoch_1.json": b"not JSON",
        "reductions.json": b"not JSON",
        "summaries.json": [sample("a/b_epoch_2", s=0.5)],
        "header.json": header(),
    }
    assert values(read(save_archive(tmp_path, members)), "s") == {"a/b_epoch_2": [0.5]}


def test_a_killed_run_counts_the_samples_it_never_reached(tmp_path):
    members = {
        "_journal/start.json": {"eval": header(dataset={"sample_ids": ["a", "b", 3]})["eval"]},
        "_journal/summaries/10.json": [sample("a", s=1)],
        "_journal/summaries/2.json": [sample("a", s=0)],
    }
    run = read(save_archive(tmp_path, members))
    scores = values(run, "s")
    assert (scores.pop("a"), scores.pop("b"), *scores.values()) == ([1], [None], [None])
    assert noted(run, "did not finish")


def test_a_score_stands_beside_an_error(log):
    run = read(log(sample("a", s=1, t=1), sample("b", s=0.5, more={"error": {"message": CONTENT}})))
    assert (values(run, "s")["b"], values(run, "t")["b"]) == ([0.5], [None])


def test_epochs_that_are_averaged_are_repeats(log):
    run = read(log(sample("a", 2, s=1), sample("a", 1, s=0), config={"epochs_reducer": ["mean"]}))
    assert values(run, "s") == {"a": [0, 1]}


@pytest.mark.parametrize(
    ("value", "expected"),
    [("P", 0.5), ("N", 0), ("YES", 1), ("False", 0), ("0.25", 0.25), (CONTENT, None), ([1], None)],
    ids=["partial", "no answer", "yes", "false", "numeral", "text", "list"],
)
def test_values(log, value, expected):
    assert values(read(log(sample("a", s=0.1), sample("b", s=value))), "s")["b"] == [expected]


def test_parts_of_a_score(log):
    run = read(
        log(
            sample("a", s={"k": 1, CONTENT: 1, "Word Use": 1, "why": CONTENT}, t={"k": 0}),
            sample("b", s={"k": None}, t=math.nan),
            scorers=[{"name": "s", "metrics": {"Word Use": []}}],
        )
    )
    assert set(run.criteria) == {"s_k", "s_word_use", "t_k"}
    assert values(run, "s_k") == {"a": [1], "b": [None]}
    assert values(run, "t_k") == {"a": [0], "b": [None]}


@pytest.mark.parametrize(
    ("name", "options", "kind", "deterministic"),
    [
        ("model_graded_qa", {}, "pass_fail", False),
        ("model_graded_qa", {"partial_credit": True}, "score", False),
        ("match", {}, "pass_fail", True),
        ("f1", {}, "score", True),
        ("custom", {}, "score", False),
    ],
)
def test_kind_comes_from_the_scorer(log, name, options, kind, deterministic):
    run = read(log(sample("a", **{name: "C"}), scorers=[{"name": name, "options": options}]))
    assert (run.criteria[name].kind, run.criteria[name].deterministic) == (kind, deterministic)


@pytest.mark.parametrize(
    ("name", "options", "judge"),
    [
        ("model_graded_qa", {"model": "own"}, "own"),
        ("model_graded_qa", {"model": [{"model": "b"}, "a"]}, "a, b"),
        ("model_graded_qa", {}, "role"),
        ("model_graded_qa", {"model_role": "unbound"}, "app"),
        ("custom", {}, "role"),
    ],
)
def test_judge(log, name, options, judge):
    task = {
        "scorers": [{"name": name, "options": options}] * 2,
        "model_roles": {"grader": {"model": "role"}},
    }
    run = read(log(sample("a", **{name: "C", f"{name}1": "I"}), **task))
    assert stated(run, name, "judge") == stated(run, f"{name}1", "judge") == {judge}


def test_numbered_samples_pair_despite_what_changes_from_run_to_run(log):
    def ids(number, run, text, image):
        content = [{"type": "text", "text": text}, image]
        message = {"id": run, "role": "user", "content": content}
        more = {"metadata": {"answer": run}, "choices": [run[0], run[1]], "target": run[0]}
        return case_ids(read(log(sample(number, input=[message], more=more, s=1))))

    summary = "x" * 5120 + "...\n(content truncated)", {"type": "text", "text": "(Image)"}
    assert ids(1, "AB", "x" * 6000, {"type": "image", "image": "data:"}) == ids(2, "BA", *summary)


def test_numbered_samples_are_the_same_cases_in_both_formats(tmp_path):
    log = load("inspect/before.json")
    for each in log["samples"]:
        each["id"] = int(each["id"][1:])
    assert case_ids(read(save(tmp_path, log))) < case_ids(read("inspect/noids_before.eval"))


def test_numbered_samples_that_cannot_be_told_apart_are_noted(log):
    run = read(log(sample(1, input="q", s=1), sample(2, input="q", s=0)))
    assert list(values(run, "s").values()) == [[1, 0]]
    assert noted(run, "case_id='id'")
