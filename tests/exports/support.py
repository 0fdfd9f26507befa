"""Reads the real tools' files, and edited copies of them, through the public API."""

import json
import zipfile
from pathlib import Path

import polars as pl
import pytest

from oloproof_core import ImportOptions, OloproofError, read_run

FILES = Path(__file__).parent / "files"
CONTENT = "SECRET-CONTENT what is the refund policy?"


def assert_no_content(text):
    assert "secret" not in text.lower()


def read(path, importer=None, **options):
    run = read_run(FILES / path, importer=importer, options=ImportOptions(**options))
    assert_no_content(f"{run.name} {run.notes} {run.to_frame().write_csv()}")
    return run


def refusal(path, importer=None, **options):
    with pytest.raises(OloproofError) as caught:
        read(path, importer, **options)
    assert_no_content(str(caught.value))
    return str(caught.value)


def load(name):
    return json.loads((FILES / name).read_text(encoding="utf-8"))


def save(folder, document, name="export.json"):
    (folder / name).write_text(json.dumps(document), encoding="utf-8")
    return folder / name


def save_lines(folder, rows, name="export.jsonl"):
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace")
    return folder / name


def save_archive(folder, members):
    with zipfile.ZipFile(folder / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member if isinstance(member, bytes) else json.dumps(member))
    return folder / "log.eval"


def rows_of(run, criterion):
    return run.to_frame().filter(pl.col("criterion") == criterion).to_dicts()


def values(run, criterion):
    """Each case's values, in the order of its repeats."""
    by_case = {}
    for row in sorted(rows_of(run, criterion), key=lambda row: int(row.get("repeat") or 0)):
        value = row.get("passed") if row.get("score") is None else row["score"]
        by_case.setdefault(row["case_id"], []).append(value)
    return by_case


def stated(run, criterion, column):
    """What the criterion's scored rows hold in a column."""
    return {
        row.get(column) or None
        for row in rows_of(run, criterion)
        if row.get("score") is not None or row.get("passed") is not None
    }


def case_ids(run):
    return set(run.to_frame()["case_id"])


def noted(run, words):
    return any(words in note for note in run.notes)
