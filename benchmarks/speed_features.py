"""Times each feature through the command, Python and the web, on a small input and a large one."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import polars as pl

import oloproof_core as core
from inputs import write_pair, write_preferences, write_tables
from large_exports import WRITERS
from oloproof_core import kit
from oloproof_plugins.rules.suggestion import suggest_policy
from speed_targets import EXAMPLE
from timing import OLOPROOF, VERDICTS, in_turns, serving, timed
from web_load import connect, upload

EXAMPLE_COMMAND = timed(
    *(OLOPROOF, "scores", "import", *EXAMPLE, "--policy", "release.yaml", "--store", "example.db"),
    statuses=VERDICTS,
)
"""The unit of every figure, timed again beside each feature."""
SIZES = {230: 60, 70_000: 2000}
"""Cases, and how many of them are labelled."""
EXPORT_BYTES_A_CASE = 500
RULES = {
    "superiority": {"kind": "superiority"},
    "non_inferiority": {"kind": "non_inferiority", "margin": 0.01},
    "equivalence": {"kind": "equivalence", "margin": 0.01},
    "min": {"min": 0.5},
    "max_failures": {"max_failures": 5},
    "no_regression": {"kind": "no_regression"},
    "max_regressions": {"max_regressions": 5},
    "quantile": {"metric": "m0", "quantile": 0.1, "min": 0.3},
    "tries": {"tries": "pass^1", "min": 0.5},
}
DOWNLOADS = {
    "markdown": "report.md",
    "json": "report.json",
    "junit": "junit.xml",
    "html": "report.html",
}


class Feature(NamedTuple):
    name: str
    command: Sequence[object]
    python: Callable[[], object]
    web: Callable[[], httpx.Response] | None = None
    before: Callable[[], object] = lambda: None


def every_feature() -> Iterator[Sequence[str]]:
    columns = [f"{way}, {cases:,}" for cases in SIZES for way in ("Command", "Python", "Web")]
    yield "Feature", *columns
    rows: dict[str, list[str]] = {}
    with serving() as url, connect(url) as client:
        for cases, labels in SIZES.items():
            for feature in _features(client, cases, labels):
                line = [OLOPROOF, *feature.command]
                measure = timed(*line, statuses=VERDICTS, before=feature.before)
                command, example = in_turns(measure, EXAMPLE_COMMAND, rounds=3)
                seconds = [command.seconds, _quickest(feature.python, feature.before)]
                seconds += [_quickest(feature.web, feature.before)] if feature.web else []
                cells = [f"{taken / example.seconds:.2f}" for taken in seconds] + ["-"]
                rows.setdefault(feature.name, []).extend(cells[:3])
    yield from ([name, *cells] for name, cells in rows.items())


def _quickest(work: Callable[[], object], before: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        before()
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if isinstance(result, httpx.Response) and result.is_error:
            raise SystemExit(result.text)
    return min(times)


def _policy(name: str, rule: dict[str, object], **settings: object) -> Path:
    path = Path(f"{name}.yaml")
    path.write_text(json.dumps({"rules": [{"id": "r", "metric": "m1", **rule}], **settings}))
    return path


def _features(client: httpx.Client, cases: int, labels: int) -> Iterator[Feature]:
    def gated(name: str, files: Sequence[Path], policy: Path | None = None) -> Feature:
        return Feature(
            name,
            ["scores", "import", *files, *(["--policy", policy] if policy else [])],
            lambda: core.compare(*files, policy=policy),
            lambda: upload(client, [*files, policy] if policy else files),
        )

    pair = write_pair(Path(), cases)
    for suffix in ("csv", "jsonl", "parquet"):
        yield gated(f"importer {suffix}", write_pair(Path(), cases, suffix=suffix))
    for tool, write in WRITERS.items():
        (folder := Path(f"{tool}-{cases}")).mkdir()
        yield gated(f"importer {tool}", [write(folder, cases * EXPORT_BYTES_A_CASE)])
    for name, rule in RULES.items():
        yield gated(f"rule {name}", pair, _policy(name, rule))
    for method in ("gaffke", "betting", "t"):
        policy = _policy(
            method, RULES["superiority"], interval=method, allow_approximate_methods=True
        )
        yield gated(f"interval {method}", pair, policy)

    policy = Path("superiority.yaml")
    link = upload(client, [*pair, policy]).headers["Content-Location"]
    for reporter in ("text", *DOWNLOADS):
        yield Feature(
            f"reporter {reporter}",
            ["scores", "import", *pair, "--policy", policy, "--summary", reporter],
            lambda reporter=reporter: core.compare(*pair, policy=policy).render(reporter),
            partial(client.get, f"{link}/{DOWNLOADS[reporter]}") if reporter in DOWNLOADS else None,
        )
    stores = {
        "memory": "memory",
        "sqlite": "other.db",
        "postgresql": os.environ.get("OLOPROOF_TEST_POSTGRES"),
    }
    for name, store in stores.items():
        if store:
            command = ["scores", "import", *pair, "--store", store]
            yield Feature(f"store {name}", command, partial(core.compare, *pair, store=store))
    yield Feature(
        "plan", ["plan", *pair, "--policy", policy], lambda: core.plan(*pair, policy=policy)
    )
    yield gated("preferences", [write_preferences(Path(), cases)])
    yield from _tables(client, cases)
    yield from _labelling(client, pair[1], labels)


def _tables(client: httpx.Client, cases: int) -> Iterator[Feature]:
    """On tables with a verdict and an amount."""
    tables = write_tables(Path(), cases, systems=6)
    pair, pooled = tables[:2], [word for path in tables[1:4] for word in ("--baseline", path)]

    def post(
        url: str, files: dict[str, Sequence[Path]], **fields: str
    ) -> Callable[[], httpx.Response]:
        parts = [(key, (p.name, p.read_bytes())) for key, paths in files.items() for p in paths]
        return partial(client.post, url, files=parts, data=fields)

    sides = {"baseline": pair[:1], "candidate": pair[1:]}
    yield Feature(
        "table with an amount",
        ["scores", "import", *pair],
        lambda: core.compare(*pair),
        post("/reports", sides),
    )
    yield Feature(
        "20 groups",
        ["scores", "import", *pair, "--by", "topic"],
        lambda: core.compare(*pair, by="topic"),
        post("/reports", sides, by="topic"),
    )
    yield Feature(
        "every case's change",
        ["scores", "import", *pair, "--changes", "changes.csv"],
        lambda: core.compare(*pair).changes(),
    )
    yield Feature(
        "3 files as the baseline",
        ["scores", "import", *pooled, "--candidate", tables[0]],
        lambda: core.compare(tables[1:4], tables[0]),
        post("/reports", {"baseline": tables[1:4], "candidate": tables[:1]}),
    )
    yield Feature(
        "rank 6 systems",
        ["rank", *tables, "--metric", "correct", "--cost", "cost"],
        lambda: core.rank(tables, metric="correct", cost="cost"),
        post("/ranking", {"files": tables}, metric="correct", cost="cost"),
    )
    yield Feature(
        "trend of 6 runs",
        ["trend", *tables],
        lambda: core.trend(tables),
        post("/trend", {"files": tables}),
    )
    staged = _policy("staged", RULES["superiority"] | {"metric": "correct"}, stages=[60, 120])
    yield Feature(
        "next stage",
        ["scores", "next", pair[0], "--policy", staged, "--attempt", "a"],
        lambda: core.next_cases(pair[0], policy=staged, attempt="a"),
    )
    yield Feature(
        "policy suggest",
        ["policy", "suggest", *pair],
        lambda: suggest_policy(*map(core.read_run, pair)),
    )


def _labelling(client: httpx.Client, scores: Path, labels: int) -> Iterator[Feature]:
    run, sheet, judges = core.read_run(scores), Path("sheet.csv"), Path(kit.DEFAULT_JUDGES)
    sitting = {"run": run.id, "criterion": "m1", "size": labels, "by": "simulation"}
    judges.unlink(missing_ok=True)
    yield Feature(
        "labels export",
        ["labels", "export", run.id, "--criterion", "m1", "--sample", labels, "--out", sheet],
        lambda: core.LabelSample(run.id, "m1", labels).write(sheet),
        lambda: client.get("/label/cases", params=sitting),
        before=lambda: sheet.unlink(missing_ok=True),
    )
    core.LabelSample(run.id, "m1", labels).write(sheet)
    verdicts = run.to_frame().filter(criterion="m1").select("case_id", "passed")
    pl.read_csv(sheet).drop("passed").join(verdicts, on="case_id").write_csv(sheet)
    yield Feature(
        "labels import",
        ["labels", "import", sheet, "--by", "simulation"],
        lambda: core.import_labels(sheet, by="simulation"),
        before=lambda: judges.unlink(missing_ok=True),
    )
    yield Feature(
        "evaluators validate",
        ["evaluators", "validate", "m1", "--by", "simulation"],
        lambda: core.validate_evaluator("m1", by="simulation"),
        lambda: client.post("/judges/validate", data={"evaluator": "m1", "by": "simulation"}),
    )
    policy = Path("min.yaml")
    yield Feature(
        "gate with a validated judge",
        ["scores", "compare", run.id, "--policy", policy],
        lambda: core.compare(core.RunStore().get(run.id), policy=policy),
    )
    judges.unlink()
