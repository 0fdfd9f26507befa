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

from timing import OLOPROOF, Cost, in_turns, timed

SAMPLES = Path(__file__).parents[1] / "tests" / "exports" / "files"
TEXT_LENGTH = 200
_PROSE = "The refund goes back to the card that paid, usually within five working days. "
_RECORDS = "the records go here"

_JSON_LOAD = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"
_JSON_LOAD_LINES = "import json, sys; list(map(json.loads, open(sys.argv[1], encoding='utf-8')))"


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

    with (folder / name).open("w", encoding="utf-8") as file:
        file.writelines(f"{record}\n" for record in _records(row, vary, size))
    return folder / name


WRITERS = {
    "deepeval": write_deepeval,
    "inspect": write_inspect,
    "promptfoo": write_promptfoo,
    "lm-eval": write_lm_eval,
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
    parse = _JSON_LOAD_LINES if path.suffix == ".jsonl" else _JSON_LOAD
    command = [OLOPROOF, "scores", "import", path, "--store", store]
    return in_turns(
        timed(*command, before=lambda: store.unlink(missing_ok=True)),
        timed(sys.executable, "-c", parse, path),
        rounds=3,
    )
