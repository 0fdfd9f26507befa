"""Input past a limit is refused under caps on memory and processor time."""

import subprocess
import sys

import polars as pl
import pytest

resource = pytest.importorskip("resource", reason="the caps need a Unix")


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [sys.executable, "-m", "oloproof_core", "scores", "import", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, timeout=120)
    assert done.returncode == 2, done.stderr
    return done.stderr


def test_a_file_over_2_gib(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2 * 1024**3 + 1)
    assert "limit of 2 GiB" in refusal("huge.csv")


def test_over_20_million_rows(folder):
    (folder / "long.csv").write_bytes(b"case_id,criterion,passed\n" + b"a,m,1\n" * 20_000_001)
    assert "limit of 20 million rows" in refusal("long.csv")
    (folder / "long.csv").unlink()


def test_over_20_million_rows_in_a_small_parquet_file(folder):
    columns = {"case_id": True, "criterion": True, "passed": True}
    pl.select(**{n: pl.repeat(v, 20_000_001) for n, v in columns.items()}).write_parquet(
        "long.parquet"
    )
    assert "limit of 20 million rows" in refusal("long.parquet")


def test_an_id_of_fifty_million_characters(folder):
    (folder / "id.csv").write_text("case_id,criterion,passed\n" + "x" * 50_000_000 + ",m,1\n")
    assert "limit of 512 characters" in refusal("id.csv")


def test_deep_json(folder):
    (folder / "deep.json").write_text('[{"case_id": ' + "[" * 5_000_000)
    assert "nesting" in refusal("deep.json")


def test_a_policy_whose_aliases_expand_past_1_mib(example):
    layers = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    (example / "laughs.yaml").write_text("\n".join(["a0: &a0 [x]", *layers]))
    assert "limit of 1 MiB" in refusal("before.csv", "after.csv", "--policy", "laughs.yaml")
