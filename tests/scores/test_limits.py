"""Input past a limit is refused under caps on memory and processor time."""

import gzip
import subprocess
import zipfile

import polars as pl
import pytest
import xlsxwriter

import confined
from oloproof_core.scores.encoding import zstd

pytestmark = confined.linux


def refusal(*arguments, memory_gib=2, seconds=10, stdin=None):
    caps = confined.cap("DATA", memory_gib * 1024**3), confined.cap("CPU", seconds)
    # Each thread reserves memory, so the cap would otherwise depend on the machine's cores.
    threads = "import os; os.environ['POLARS_MAX_THREADS'] = '2'"
    return confined.refusal(["scores", "import", *arguments], threads, *caps, stdin=stdin)


def test_a_file_over_2_gib(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2 * 1024**3 + 1)
    assert "limit of 2 GiB" in refusal("huge.csv")


def test_an_endless_stream(folder):
    assert "limit of 2 GiB" in refusal("/dev/zero", memory_gib=4, seconds=60)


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


@pytest.mark.parametrize(("stated", "says"), [(2 * 1024**3 + 1, "limit of 2 GiB"), (9, "damaged")])
def test_an_archive_that_unpacks_past_the_memory_at_hand(folder, stated, says):
    block = zstd.compress(b" " * 2**24)
    with zipfile.ZipFile("log.eval", "w") as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("summaries.json", block * 200)
        member = archive.getinfo("summaries.json")
        member.compress_type, member.file_size = 93, stated  # Zstandard
    assert says in refusal("log.eval")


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


def test_a_policy_file_over_1_mib(example):
    with (example / "huge.yaml").open("wb") as file:
        file.truncate(2 * 1024**3)
    assert "limit of 1 MiB" in refusal("before.csv", "after.csv", "--policy", "huge.yaml")


def test_a_policy_piped_without_end(example):
    assert "limit of 1 MiB" in refusal("before.csv", "after.csv", "--policy", "/dev/zero")


def test_a_gzip_that_unpacks_past_2_gib(folder):
    (folder / "packed.csv.gz").write_bytes(gzip.compress(b"a" * 2**24) * 130)
    assert "limit of 2 GiB" in refusal("packed.csv.gz", memory_gib=1, seconds=30)


def test_a_workbook_that_unpacks_past_2_gib(folder):
    with zipfile.ZipFile("packed.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "<worksheet/>")
        archive.getinfo("xl/worksheets/sheet1.xml").file_size = 2 * 1024**3 + 1
    assert "limit of 2 GiB" in refusal("packed.xlsx")


def test_a_workbook_with_a_cell_in_its_far_corner(folder):
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "ok"])
        sheet.write("XFD1048576", 1)
    assert "limit of 30,000,000 cells" in refusal("far.xlsx")


def test_a_workbook_that_repeats_one_text_past_2_gib(folder):
    with xlsxwriter.Workbook("repeated.xlsx") as book:
        sheet, text = book.add_worksheet(), "x" * 32_000
        for row in range(70_000):
            sheet.write_string(row, 0, text)
    assert "limit of 2 GiB" in refusal("repeated.xlsx")
