"""Files that Ragas, MLflow, Pydantic Evals, Phoenix and pytest wrote, against what was fed in."""

import json
import random
import tempfile

import pytest

from exports.support import FILES, assert_no_content, load, read, save, save_lines, values
from exports.test_mutations import ODD_VALUES, check, slots
from oloproof_core import compare, hashed_id
from oloproof_core.cli import main
from oloproof_core.importing.export_criteria import criterion_name
from oloproof_core.testing import check_importer
from oloproof_plugins.importers import junit, mlflow, phoenix, pydantic_evals, ragas

TOOLS = {
    "ragas": ragas,
    "mlflow": mlflow,
    "pydantic_evals": pydantic_evals,
    "phoenix": phoenix,
    "junit": junit,
}
EXPORTS = [(tool, name) for tool in TOOLS for name in load(f"{tool}/expected.json")["files"]]
PAIRS = [(tool, name) for tool, name in EXPORTS if "before" in name and "experiment" not in name]


def case_id(tool, name, criterion, key):
    question = f"SECRET-CONTENT question <{key}>"
    if criterion == "test_by_prompt":
        return f"tests.test_noids.test_by_prompt/{hashed_id(question)}"
    if tool == "junit":
        return f"tests.test_support.test_answer/{key}"
    if tool == "phoenix":
        return hashed_id({"question": question})
    unnamed = "unnamed" in name or (tool == "ragas" and "experiment" not in name)
    return hashed_id(question) if unnamed else key


@pytest.mark.parametrize(("tool", "name"), EXPORTS)
def test_every_value_is_the_one_fed_in(tool, name):
    expected = load(f"{tool}/expected.json")["files"][name]
    run = read(f"{tool}/{name}", "ragas" if "experiment" in name else None)
    wanted = {
        criterion_name(criterion): {
            case_id(tool, name, criterion, key): tries
            for key, tries in facts["per_case"].items()
            if key not in expected.get("absent", ())
        }
        for criterion, facts in expected["criteria"].items()
        if facts["kind"] != "label" and criterion != "test_by_position"
    }
    assert {criterion: values(run, criterion) for criterion in run.criteria} == wanted


@pytest.mark.parametrize(("tool", "name"), PAIRS)
def test_a_reordered_run_pairs_and_leaves_no_content(tool, name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    files = [str(FILES / tool / each) for each in (name, name.replace("before", "after"))]
    assert max(metric.paired for metric in compare(*files, judges=None).metrics) >= 6
    reports = [f"--report=report.{suffix}" for suffix in ("json", "md", "html", "xml")]
    main(["scores", "import", *files, *reports])
    main(["scores", "convert", files[0], "scores.csv"])
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) > len(reports) + 1
    for text in [*capsys.readouterr(), *(path.read_text("latin-1") for path in written)]:
        assert_no_content(text)


def lines(name):
    return [json.loads(line) for line in (FILES / name).read_text().splitlines()]


def test_the_order_of_cases_does_not_matter(tmp_path):
    report = load("pydantic_evals/unnamed_before.json")
    report["cases"].reverse()
    for name, export, reordered in [
        ("ragas", "ragas/before.csv", lines("ragas/before.jsonl")[::-1]),
        ("mlflow", "mlflow/before.parquet", lines("mlflow/sdk_before.jsonl")[::-1]),
        ("phoenix", "phoenix/before.csv", load("phoenix/before.json")[::-1]),
        ("pydantic-evals", "pydantic_evals/unnamed_before.json", [report]),
    ]:
        other = save_lines(tmp_path, reordered)
        check_importer(name, FILES / export, marker="secret", reordered=other)


@pytest.mark.parametrize(
    ("tool", "small"),
    [
        ("ragas", lambda: lines("ragas/before.jsonl")[:3]),
        ("mlflow", lambda: lines("mlflow/sdk_before.jsonl")[:2]),
        ("phoenix", lambda: load("phoenix/before.json")[3:5]),
        (
            "pydantic_evals",
            lambda: {"cases": load("pydantic_evals/before.json")["cases"][3:5], "failures": []},
        ),
    ],
)
def test_a_damaged_file_is_read_or_refused(tmp_path, tool, small):
    rng, text, gated = random.Random(1), json.dumps(small()), set()
    for _ in range(150):
        document = json.loads(text)
        parent, key = rng.choice(list(slots(document)))
        parent[key] = rng.choice(ODD_VALUES)
        check(TOOLS[tool], save(tmp_path, document), gated)
    assert len(gated) > 3


def test_damaged_xml_is_read_or_refused(tmp_path):
    rng, original, gated = random.Random(1), (FILES / "junit/before.xml").read_bytes(), set()
    for _ in range(150):
        start = rng.randrange(len(original))
        (tmp_path / "tests.xml").write_bytes(original[:start] + original[start + 3 :])
        check(junit, tmp_path / "tests.xml", gated)
    assert len(gated) > 3
