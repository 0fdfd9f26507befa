"""A file as people save it gives the clean file's run."""

import csv
import io
import json
import random
import unicodedata
from decimal import Decimal
from functools import partial

import pandas as pd
import polars as pl
import pytest

from oloproof_core import ImportOptions, read_run, write_scores

CLEAN = """\
case_id,criterion,score,passed,score_min,score_max,judge,judge_version
007,faith,0.5,,0,1,judge-a,1.0
007,ok,,true,,,judge-a,1.0
NA,faith,0.125,,0,1,judge-a,1.0
NA,ok,,false,,,judge-a,1.0
café €,faith,1,,0,1,judge-a,1.0
café €,ok,,,,,,
7,faith,,,0,1,,
7,ok,,true,,,judge-a,1.0
"""
CLEAN_ID = "run_fa0ab5dfc58ab3864a90"  # Ids never change between versions.
HEADER, *LINES = CLEAN.splitlines()


def requoted(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(CLEAN.splitlines()))
    return text.getvalue()


def typed_rows():
    rows = [{k: v for k, v in row.items() if v} for row in csv.DictReader(CLEAN.splitlines())]
    for row in rows:
        for key in {"score", "score_min", "score_max", "passed"} & row.keys():
            row[key] = json.loads(row[key])
    return rows


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


SEMICOLONS = CLEAN.replace(",", ";").replace(";0.", ";0,")
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows-1252 with a title": ("“Results”\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.strip(),
    "semicolons and decimal commas": SEMICOLONS,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "quoted": requoted(quoting=csv.QUOTE_ALL),
    "quoted and spaced": requoted(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padded": CLEAN.replace(",", " ,\xa0"),
    "headers in capitals": "\n".join([HEADER.upper().replace("_", " "), *LINES]),
    "columns reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.split("\n")),
    "rows reversed": "\n".join([HEADER, *LINES[::-1]]),
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,,,,\n  \nNA") + "\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "thousands of empty columns": CLEAN.replace("\n", "," * 16000 + "\n"),
    "title": "[Draft] Results, week 3,,\n\n" + CLEAN,
    "title with figures": "Threshold,0.7\nModel,large,Week,3\n" + CLEAN,
    "blank cells left off": CLEAN.replace("0,1,,\n", "0,1\n"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "scale filled down": CLEAN.replace("true,,,", "true,0,1,"),
    "judge on unscored rows": CLEAN.replace("0,1,,\n", "0,1,judge-b,2\n"),
    **{
        f"verdicts as {yes}": CLEAN.replace("true", yes).replace("false", no)
        for yes, no in (
            ("TRUE", "False"),
            ("Pass", "FAIL"),
            ("yes", "no"),
            (" 1", "0"),
            ("1.0", "0.0"),
        )
    },
    **{
        f"blanks as {blank}": CLEAN.replace(",,", f",{blank},").replace(",,", f",{blank},")
        for blank in ("NaN", "NA", "n/a", "null", "None")
    },
    "json lines": json_lines(typed_rows()),
    "json lines with gaps": json_lines(typed_rows()).replace("\n", "\r\n\r\n").encode("utf-16"),
    "json lines with NaN": json_lines({"score": float("nan")} | row for row in typed_rows()),
    "json lines of text": json_lines(csv.DictReader(CLEAN.splitlines())),
    "json number as id": json_lines(typed_rows()).replace('"7"', "7"),
    "json keys in two cases": json_lines(typed_rows()).replace("case_id", "Case_ID", 3),
    "json array": json.dumps(typed_rows(), indent=1),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["scores.csv", "scores.txt"])
def test_form_gives_the_clean_run(tmp_path, form, name):
    data = FORMS[form]
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    assert read_run(tmp_path / name).id == CLEAN_ID


def test_values_are_read_as_written():
    frame = read_run(typed_rows()).to_frame()
    assert frame.select("case_id", "score", "passed").rows() == [
        ("007", 0.5, None),
        ("7", None, None),
        ("NA", 0.125, None),
        ("café €", 1.0, None),
        ("007", None, True),
        ("7", None, True),
        ("NA", None, False),
        ("café €", None, None),
    ]


@pytest.mark.parametrize(
    "make",
    [
        iter,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).convert_dtypes(),
        lambda rows: pd.DataFrame(rows).set_index("case_id"),
        lambda rows: pd.DataFrame(rows).set_index("case_id", drop=False),
        lambda rows: [row | {"score": Decimal(row.get("score", "nan"))} for row in rows],
        lambda rows: pl.DataFrame(rows).cast({"criterion": pl.Categorical, "score": pl.Float32}),
    ],
)
def test_frames_and_dicts_give_the_clean_run(make):
    assert read_run(make(typed_rows())).id == CLEAN_ID


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize("seed", range(8))
def test_any_run_survives_being_written(tmp_path, suffix, seed):
    dice = random.Random(seed)
    pieces = [
        "=1+1",
        "'",
        "-",
        "@",
        '"',
        ",",
        ";",
        "\n",
        "\r",
        " x",
        "é",
        "😀",
        "\u2028",
        "\\",
        "007",
        "\x1b",
    ]

    def name():
        return "".join(dice.choices(pieces, k=3)) + dice.choice("abc")

    rows = [
        {
            "case_id": case,
            "criterion": criterion,
            "repeat": repeat,
            "cluster": case[-2:],
            "score": dice.choice([None, -0.0, dice.uniform(-1e9, 1e9), 1e-300]),
            "score_min": -1e9,
            "score_max": 1e9,
            "better": "lower",
            "judge": name(),
        }
        for criterion in (name() + "1", name() + "2")
        for case in [name() + str(number) for number in range(6)]
        for repeat in (1, 2)
    ]
    read = partial(read_run, options=ImportOptions(free_text="keep"))
    run = read(rows)
    write_scores(run, tmp_path / f"out.{suffix}")
    dice.shuffle(rows)
    assert read(tmp_path / f"out.{suffix}").id == run.id == read(rows).id


def test_a_written_csv_holds_no_formula(tmp_path):
    write_scores(
        read_run([{"case_id": "=1+1", "criterion": "@m", "passed": True}]), tmp_path / "s.csv"
    )
    assert (tmp_path / "s.csv").read_text().splitlines()[1].startswith("'=1+1,'@m,")


@pytest.mark.parametrize(
    "change", [{"score": 0.51}, {"case_id": "7 "}, {"judge": "b"}, {"cluster": "c"}, {"repeat": 2}]
)
def test_the_id_depends_on_every_cell(change):
    first, *rest = typed_rows()[:6]
    assert read_run([first | change, *rest]).id != read_run([first, *rest]).id
