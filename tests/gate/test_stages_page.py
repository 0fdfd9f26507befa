"""The loops of docs/stages.md, and the commands of docs/small-suites.md."""

import sys
from pathlib import Path

import polars as pl
import pytest

from gate.support import rows
from test_ci_recipe import run
from test_docs import blocks

PAGE = "docs/stages.md"
BETTER_NOW = rows([1] * 500, criterion="resolved")
HARNESS = """
import sys
from pathlib import Path
ids, out = Path(sys.argv[2]).read_text().split(), Path(sys.argv[4])
so_far = out.read_text() if out.exists() else "case_id,criterion,passed\\n"
out.write_text(so_far + "".join(f"{case},resolved,true\\n" for case in ids))
"""


@pytest.fixture(autouse=True)
def _files(folder):
    pl.DataFrame(rows([0, 1] * 250, criterion="resolved")).drop("repeat").write_csv("baseline.csv")
    Path("release.yaml").write_text(blocks(PAGE, "yaml")[0])


def test_the_shell_loop_stops_early(folder):
    Path("harness.py").write_text(HARNESS)
    Path("run-evals").write_text(f'#!/bin/sh\nexec "{sys.executable}" harness.py "$@"\n')
    Path("run-evals").chmod(0o755)
    done = run(blocks(PAGE, "sh")[0], folder, COMMIT="a1")
    assert (done.returncode, len(pl.read_csv("candidate.csv"))) == (0, 60), done.stderr


def test_the_python_loop_stops_early():
    names = {
        "commit": "a1",
        "run_evals": lambda ids: [r for r in BETTER_NOW if r["case_id"] in ids],
    }
    exec(blocks(PAGE, "python")[0], names)
    assert len(names["rows"]) == 60


def test_a_small_suite_gets_as_far_as_its_judge(folder):
    pl.DataFrame(BETTER_NOW).write_csv("candidate.csv")
    done = run(blocks("docs/small-suites.md", "sh")[0], folder)
    assert done.returncode == 3
    assert "To catch a loss of 10.0 points" in done.stdout
