"""Every file that a real tool wrote gives the values that were fed to the tool."""

import json
import re

import pytest

from exports.support import FILES, case_ids, load, read, refusal, stated, values
from oloproof_core import OloproofError, Source, hashed_id
from oloproof_plugins.importers import deepeval, inspect_ai, lm_eval, promptfoo

IMPORTERS = {
    "deepeval": deepeval,
    "inspect": inspect_ai,
    "promptfoo": promptfoo,
    "lm_eval": lm_eval,
}
EXPECTED = {
    f"{tool}/{name}": expected
    for tool in IMPORTERS
    for name, expected in load(f"{tool}/expected.json")["files"].items()
}
RUNS = [
    pytest.param(name, run.get("prompt"), run["criteria"], id=name)
    for name, expected in EXPECTED.items()
    for run in expected.get("variants", [expected])
    if run["criteria"]
]


def expected_ids(name, run):
    """Our id for each key that `expected.json` uses, where the two differ."""
    if "unnamed" in name:
        return {case["name"]: hashed_id(case["input"]) for case in load(name)["testCases"]}
    if "nodesc" in name:
        rows = load(name)["results"]["results"]
        return {row["vars"]["key"]: hashed_id(row["vars"]) for row in rows}
    if "support_mc" in name:
        rows = map(json.loads, (FILES / name).read_text().splitlines())
        return {
            row["doc"]["question"].split()[-1]: f"support_mc/{hashed_id(row['doc_hash'])}"
            for row in rows
        }
    return {case.removeprefix("support_gen/"): case for case in case_ids(run)}


@pytest.mark.parametrize(("name", "select", "criteria"), RUNS)
def test_values(name, select, criteria):
    run = read(
        name,
        select=select,
        scales={"rubric_helpfulness": (1, 5)}
        if any(m.startswith("rubric") and "help" in m for m in criteria)
        else {},
        case_id="id" if "noids" in name else None,
    )
    ids = expected_ids(name, run)
    for metric, expected in criteria.items():
        criterion = re.sub(r"\W+", "_", metric.removesuffix(",none").lower()).strip("_")
        assert values(run, criterion) == {ids[key]: v for key, v in expected["per_case"].items()}
        assert run.criteria[criterion].kind == expected["kind"].replace("/", "_")
        assert stated(run, criterion, "judge") == {expected.get("judge")}
        if "higher_is_better" in expected:
            better = "higher" if expected["higher_is_better"] else "lower"
            assert stated(run, criterion, "better") == {better}
        if "threshold" in expected:
            for each in (criterion, f"{criterion}_passed"):
                assert stated(run, each, "judge_version") == {f"threshold={expected['threshold']}"}
        if "pass_rate" in expected:
            verdicts = [v for (v,) in values(run, f"{criterion}_passed").values() if v is not None]
            assert sum(verdicts) / len(verdicts) == pytest.approx(expected["pass_rate"])


@pytest.mark.parametrize("name", [n for n, e in EXPECTED.items() if e.get("criteria") == {}])
def test_a_file_without_cases_says_how_to_get_them(name):
    assert "log_samples" in refusal(name)


def claimants(path):
    found = []
    for tool, importer in IMPORTERS.items():
        try:
            found += [tool] * importer.oloproof_recognise(Source(path))
        except OloproofError:
            found.append(tool)
    return found


@pytest.mark.parametrize("name", EXPECTED)
def test_only_its_own_importer_recognises_a_file(name):
    assert claimants(FILES / name) == [name.split("/")[0]]


@pytest.mark.parametrize(
    "text",
    [
        "case_id,criterion,passed\ntestCases,evalId,true\n",
        '{"case_id": "testCases", "criterion": "evalId", "passed": true, "testIdx": 1}\n',
        '[{"case_id": "a", "criterion": "c", "passed": true}]',
        '{"other": {"testCases": [], "evalId": 1, "doc_id": 1, "doc": 1}, "s": "\\"testIdx\\": {"}',
        "",
    ],
)
def test_other_files_are_left_alone(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert claimants(tmp_path / "file") == claimants(tmp_path) == []


@pytest.mark.parametrize(
    ("before", "after", "shared"),
    [
        ("deepeval/unnamed_before.json", "deepeval/unnamed_after.json", 11),
        ("inspect/noids_before.eval", "inspect/noids_after.eval", 11),
        ("promptfoo/nodesc_before.json", "promptfoo/nodesc_after.json", 11),
        ("lm_eval/before", "lm_eval/after", 22),
    ],
)
def test_cases_without_ids_pair_by_input(before, after, shared):
    assert len(case_ids(read(before)) & case_ids(read(after))) == shared


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["deepeval/before.json", "promptfoo/before.jsonl"])
def test_a_file_saved_by_windows_is_the_same_run(tmp_path, name, encoding):
    text = (FILES / name).read_text(encoding="utf-8")
    (tmp_path / "saved").write_text(text, encoding=encoding, newline="\r\n")
    assert read(tmp_path / "saved").id == read(name).id
