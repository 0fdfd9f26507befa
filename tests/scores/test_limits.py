"""Input past a limit is refused under caps on memory and processor time."""

import subprocess
import sys

import polars as pl
import pytest

resource = pytest.importorskip("resource", reason="the caps need a Unix")


def refusal(*arguments, memory_gib=2, stdin=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory_gib * 1024**3,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [sys.executable, "-m", "oloproof_core", "scores", "import", *arguments]
    done = subprocess.run(
        command, stdin=stdin, capture_output=True, text=True, preexec_fn=cap, timeout=120
    )
    assert done.returncode == 2, done.stderr
    return done.stderr


def test_a_file_over_2_gib(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2 * 1024**3 + 1)
    assert "limit of 2 GiB" in refusal("huge.csv")


def test_an_endless_stream(folder):
    assert "limit of 2 GiB" in refusal("/dev/zero", memory_gib=4)


def test_a_short_pipe_needs_little_memory(folder):
    assert "empty" in refusal("/dev/stdin", stdin=subprocess.PIPE)


@pytest.mark.parametrize(
    ("start", "row", "last"),
    [
        (b"case_id,criterion,passed\n", b"a,m,1\n", b"a,m,1\n"),
        (b"case_id,criterion,passed\r", b"a,m,1\r", b"a,m,1\r"),
        (b"", b'{"case_id":1}\n', b'{"case_id":1}\n'),
        (b"[", b'{"case_id":1},', b'{"case_id":1}]'),
    ],
    ids=["csv", "csv with cr", "json lines", "json array"],
)
def test_over_20_million_rows(folder, start, row, last):
    with (folder / "long").open("wb") as file:
        file.writelines([start, *[row * 100_000] * 200, last])
    message = refusal("long")
    (folder / "long").unlink()
    assert "limit of 20 million rows" in message


def test_a_small_parquet_file_that_unpacks_past_2_gib(folder):
    rows = pl.select(case_id=pl.repeat("x" * 500, 5_000_000), criterion=pl.lit("m"), passed=True)
    rows.write_parquet("packed.parquet")
    assert "limit of 2 GiB" in refusal("packed.parquet")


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
