"""Large exports of each tool, and what importing one costs beside `json.load`.

Each export repeats a case that the real tool wrote, with new ids, scores and text.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from timing import OLOPROOF, Cost, in_turns, timed

SAMPLES = Path(__file__).parents[1] / "tests" / "exports" / "files"
TEXT_LENGTH = 200
_PROSE = "The refund goes back to the card that paid, usually within five working days. "
_RECORDS = "the records go here"

_PLAIN_PARSE = {
    ".json": "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))",
    ".jsonl": "import json, sys; list(map(json.loads, open(sys.argv[1], encoding='utf-8')))",
    ".xml": "import sys, xml.etree.ElementTree as tree; tree.parse(sys.argv[1])",
}


def write_deepeval(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    run = json.loads(_sample("deepeval/before.json", text_length))
    case = run["testCases"][0]
    stated: dict[str, list[float]] = defaultdict(list)

    def vary(index: int, rng: random.Random) -> None:
        case["name"] = f"case-{index}"
        for metric in case["metricsData"]:
            metric["score"] = rng.randrange(11) / 10
            metric["success"] = metric["score"] >= metric["threshold"]
            stated[metric["name"]].append(metric["score"])

    records = list(_records(case, vary, size))
    run["testCases"] = _RECORDS
    run["metricsScores"] = [{"metric": name, "scores": scores} for name, scores in stated.items()]
    return _write_json(folder / "deepeval.json", run, iter(records))


def write_inspect(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    log = json.loads(_sample("inspect/before.json", text_length))
    sample = log["samples"][0]

    def vary(index: int, rng: random.Random) -> None:
        sample["id"] = f"case-{index}"
        sample["input"] = f"{index} {sample['input'].partition(' ')[2]}"
        sample["scores"]["includes"]["value"] = rng.choice("CI")
        sample["scores"]["model_graded_qa"]["value"] = rng.choice([*"CCCCCPPII", float("nan")])

    # The sample's totals and epochs do not describe the new cases.
    log["samples"], log["results"], log["eval"]["config"]["epochs"] = _RECORDS, None, 1
    return _write_json(folder / "inspect.json", log, _records(sample, vary, size, indent=2))


def write_promptfoo(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    output = json.loads(_sample("promptfoo/before.json", text_length))
    row = output["results"]["results"][0]
    stated: Counter[str] = Counter()

    def vary(index: int, rng: random.Random) -> None:
        row["testIdx"], row["testCase"]["description"] = index, f"case-{index}"
        for outcome in row["gradingResult"]["componentResults"][1:]:
            outcome["score"] = rng.randrange(11) / 10
            outcome["pass"] = outcome["score"] >= 0.5
            row["namedScores"][outcome["assertion"]["metric"]] = outcome["score"]
        stated.update(row["namedScores"])

    records = list(_records(row, vary, size, indent=2))
    output["results"]["results"] = _RECORDS
    totals = {"testPassCount": len(records), "namedScores": stated}
    output["results"]["prompts"][0]["metrics"] = totals
    return _write_json(folder / "promptfoo.json", output, iter(records))


def write_lm_eval(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    name = "samples_support_mc_2027-01-02T18-35-26.674237.jsonl"
    row = json.loads(_sample(f"lm_eval/before/{name}", text_length).partition("\n")[0])

    def vary(index: int, rng: random.Random) -> None:
        row["doc_id"], row["doc_hash"] = index, rng.randbytes(32).hex()
        row["acc"], row["acc_norm"] = float(rng.randrange(2)), float(rng.randrange(2))

    return _write_lines(folder / name, _records(row, vary, size))


def write_ragas(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    row = json.loads(_sample("ragas/before.jsonl", text_length).partition("\n")[0])
    question = row["user_input"]
    # A retriever returns several passages, each longer than a question.
    row["retrieved_contexts"] = [text * 3 for text in row["retrieved_contexts"]] * 2

    def vary(index: int, rng: random.Random) -> None:
        row["user_input"], row["correct"] = f"{index} {question}", rng.randrange(2)
        row["faithfulness"] = rng.randrange(11) / 10

    return _write_lines(folder / "ragas.jsonl", _records(row, vary, size))


def write_phoenix(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    run = json.loads(_sample("phoenix/before.json", text_length))[0]
    question = run["input"]["question"]

    def vary(index: int, rng: random.Random) -> None:
        run["example_id"], run["input"]["question"] = f"example-{index}", f"{index} {question}"
        run["annotations"][1]["score"] = rng.randrange(11) / 10

    return _write_json(folder / "phoenix.json", _RECORDS, _records(run, vary, size, indent=2))


def write_mlflow(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    trace = json.loads(_sample("mlflow/sdk_before.jsonl", text_length).partition("\n")[0])

    def vary(index: int, rng: random.Random) -> None:
        trace["info"]["tags"]["case_id"] = f"case-{index}"
        safety, quality, *_ = trace["info"]["assessments"]
        safety["feedback"]["value"] = rng.choice(["yes", "no"])
        quality["feedback"]["value"] = rng.randrange(11) / 10

    return _write_lines(folder / "mlflow.jsonl", _records(trace, vary, size))


def write_pydantic_evals(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    report = json.loads(_sample("pydantic_evals/before.json", text_length))
    case = report["cases"][0]

    def vary(index: int, rng: random.Random) -> None:
        case["name"] = f"case-{index}"
        for outcome in case["scores"].values():
            outcome["value"] = rng.randrange(11) / 10

    report["cases"], report["failures"] = _RECORDS, []
    return _write_json(folder / "pydantic.json", report, _records(case, vary, size, indent=2))


def write_junit(folder: Path, size: int, text_length: int = TEXT_LENGTH) -> Path:
    tests = ElementTree.fromstring(_sample("junit/before.xml", text_length)).iter("testcase")
    scored = [test for test in tests if test.find("properties") is not None]
    failed = next(test for test in scored if test.find("failure") is not None)
    passed = next(test for test in scored if len(test) == 1)
    rng, index = random.Random(0), 0
    with (folder / "junit.xml").open("w", encoding="utf-8") as file:
        written = file.write('<testsuites><testsuite name="pytest">')
        while written < size:
            test, index = failed if rng.random() < 0.25 else passed, index + 1
            test.set("name", f"test_answer[case-{index}]")
            written += file.write(ElementTree.tostring(test, encoding="unicode"))
        file.write("</testsuite></testsuites>")
    return folder / "junit.xml"


WRITERS = {
    "deepeval": write_deepeval,
    "inspect": write_inspect,
    "promptfoo": write_promptfoo,
    "lm-eval": write_lm_eval,
    "ragas": write_ragas,
    "phoenix": write_phoenix,
    "mlflow": write_mlflow,
    "pydantic-evals": write_pydantic_evals,
    "pytest": write_junit,
}


def _sample(name: str, text_length: int) -> str:
    """A real export, with every prompt, answer and reason grown to about this length."""
    prose = (_PROSE * (text_length // len(_PROSE) + 1))[:text_length]
    return (SAMPLES / name).read_text(encoding="utf-8").replace("SECRET-CONTENT", prose)


def _records(
    record: Any, vary: Callable[[int, random.Random], None], size: int, indent: int | None = None
) -> Iterator[str]:
    rng, written, index = random.Random(0), 0, 0
    while written < size:
        vary(index, rng)
        text = json.dumps(record, indent=indent)
        yield text
        written, index = written + len(text), index + 1


def _write_lines(path: Path, records: Iterator[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{record}\n" for record in records)
    return path


def _write_json(path: Path, document: object, records: Iterator[str]) -> Path:
    before, after = json.dumps(document).split(json.dumps(_RECORDS))
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{before}[{next(records)}")
        file.writelines(f",{record}" for record in records)
        file.write(f"]{after}")
    return path


def beside_json_load(path: Path) -> list[Cost]:
    """The cost of `oloproof scores import` into a new store, and of only parsing the file."""
    store = path.with_name("runs.db")
    command = [OLOPROOF, "scores", "import", path, "--store", store]
    return in_turns(
        timed(*command, before=lambda: store.unlink(missing_ok=True)),
        timed(sys.executable, "-c", _PLAIN_PARSE[path.suffix], path),
        rounds=3,
    )
