from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import polars as pl
import pytest

from oloproof_plugins._examples import example_files
from timing import serving

EXAMPLE = {str(name): path for name, path in example_files("second-opinion").items()}
EXPORTS = Path(__file__).parents[1] / "exports" / "files"
PAIR = {"baseline": EXAMPLE["before.csv"], "candidate": EXAMPLE["after.csv"]}
GATED = PAIR | {"policy": EXAMPLE["release.yaml"]}
AS_BROWSER = {"Accept": "text/html"}
BY_MODEL = {"system": "model"}
TOKEN = "a-token-for-tests-only"
BAD_FILE = b"case_id,criterion,passed\na,ok,true\nb,ok,maybe\n"


def table(*systems, **columns):
    """A table to upload: 60 cases for each system, of which a later one gets more right."""
    rows = [
        {"id": f"q{case}", "model": name, "topic": ("bills", "returns")[case % 2]}
        | {"right": case % 10 < 3 + 3 * place, "latency_ms": 100 * (place + 1) + case, **columns}
        for place, name in enumerate(systems)
        for case in range(60)
    ]
    return "results.csv", pl.DataFrame(rows).write_csv().encode()


class Server(NamedTuple):
    address: str
    folder: Path
    """Its working directory, which also holds its temporary files."""
    client: httpx.Client

    def upload(self, files, headers=None, **fields):
        """Each file is a path, or a name and its bytes."""
        files = {
            field: (file.name, file.read_bytes()) if isinstance(file, Path) else file
            for field, file in files.items()
        }
        return self.client.post("/reports", files=files, data=fields, headers=headers)

    def page(self, path):
        return self.client.get(path, headers=AS_BROWSER)


@contextmanager
def started(folder, *arguments):
    (folder / "temporary").mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch, ExitStack() as running:
        patch.setenv("TMPDIR", str(folder / "temporary"))
        patch.delenv("OLOPROOF_TOKEN", raising=False)
        patch.delenv("OLOPROOF_STORE", raising=False)
        with chdir(folder):
            address = running.enter_context(serving(*arguments))
        patch.undo()
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            yield Server(address, folder, client)


def scores(criterion, passed, **columns):
    """A scores file to upload."""
    ids = [f"case-{index}" for index in range(len(passed))]
    rows = {"case_id": ids, "criterion": criterion, "passed": passed} | columns
    return "scores.csv", pl.DataFrame(rows).write_csv().encode()
