"""A damaged export is read or refused: never a crash, and never with content in the result."""

import json
import math
import random

import pytest

from exports.support import CONTENT, FILES, assert_no_content, load, save, save_lines
from oloproof_core import ImportOptions, OloproofError, Source, compare, read_run
from oloproof_plugins.importers import deepeval, inspect_ai, lm_eval, promptfoo

ROUNDS = 150
ODD_VALUES = [None, True, -1, 10**400, math.nan, math.inf, "", "\ud83d", [], [CONTENT], {}]
ODD_VALUES += [{CONTENT: CONTENT}, f"{CONTENT} " * 5]


def small_deepeval():
    return {"testCases": load("deepeval/before.json")["testCases"][5:7]}


def small_inspect():
    log = load("inspect/before.json")
    kept = ("id", "epoch", "input", "metadata", "scores")
    samples = [{key: sample[key] for key in kept} for sample in log["samples"][:2]]
    log["eval"]["config"]["epochs_reducer"] = ["mean", "pass_at_2"]
    return {"status": "error", "eval": log["eval"], "results": log["results"], "samples": samples}


def small_promptfoo():
    return {"results": {"results": load("promptfoo/before.json")["results"]["results"][8:10]}}


def small_lm_eval():
    path = next(FILES.glob("lm_eval/before/samples_support_gen*"))
    return [json.loads(line) for line in path.read_text().splitlines()[:2]]


def slots(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


def check(importer, path, gated):
    try:
        result = importer.oloproof_import(Source(path), ImportOptions())
    except OloproofError as error:
        assert path.name in str(error)
        assert_no_content(str(error))
    else:
        assert_no_content(read := f"{result.name} {result.notes} {result.rows.write_csv()}")
        if read not in gated:
            gated.add(read)
            check_verdict(path)


def check_verdict(path):
    """What an importer lets through must not trip the checks, the gate or a report."""
    try:
        run = read_run(path)
    except OloproofError as error:
        assert path.name in str(error) and " raised " not in str(error)
        assert_no_content(str(error))
    else:
        rules = [{"id": "floor", "metric": next(iter(run.criteria)), "min": 0.5}]
        report = compare(run, policy={"rules": rules}, judges=None)
        assert_no_content(report.render() + report.render("json"))


@pytest.mark.parametrize(
    ("importer", "small"),
    [
        (deepeval, small_deepeval),
        (inspect_ai, small_inspect),
        (promptfoo, small_promptfoo),
        (lm_eval, small_lm_eval),
    ],
)
def test_wrong_types_and_missing_keys(tmp_path, importer, small):
    rng, text, gated = random.Random(1), json.dumps(small()), set()
    for _ in range(ROUNDS):
        document = json.loads(text)
        parent, key = rng.choice(list(slots(document)))
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = rng.choice(ODD_VALUES)
        check(importer, (save_lines if importer is lm_eval else save)(tmp_path, document), gated)
    assert len(gated) > 3


@pytest.mark.parametrize("name", ["no_samples.eval", "noids_before.eval", "old_deflate.eval"])
def test_flipped_bytes_in_an_archive(tmp_path, name):
    rng, original, gated = random.Random(1), (FILES / "inspect" / name).read_bytes(), set()
    for _ in range(ROUNDS):
        data = bytearray(original)
        # The members that are read and the directory are at the end.
        data[-rng.randrange(1, min(len(data), 4000))] = rng.randrange(256)
        (tmp_path / name).write_bytes(data)
        check(inspect_ai, tmp_path / name, gated)


@pytest.mark.parametrize("importer", [deepeval, inspect_ai, promptfoo, lm_eval])
@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"testCases": [{"input": "SECRET-CONT', "truncated"), ('{"a":' * 10**5, "nesting")],
    ids=["truncated", "nested"],
)
def test_broken_json(tmp_path, importer, text, cause):
    (tmp_path / "export").write_text(text)
    with pytest.raises(OloproofError, match=cause):
        importer.oloproof_import(Source(tmp_path / "export"), ImportOptions())
