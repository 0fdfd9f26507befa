"""Bad input is exit 2 with its file, row and cause: nothing echoed and nothing stored."""

import gzip
import json
import random

import polars as pl
import pytest

HEADER = "case_id,criterion,score,passed,score_min,score_max\n"
GOOD = HEADER + "a,m,0.5,,0,1\n"
CONTENT = "SECRET-CONTENT is what the model said to the customer"
ROW = {"case_id": "a", "criterion": "m", "passed": True}

REFUSED = [
    (
        GOOD + "\nb,m,1,,0,1\na,m,0.4,,0,1\n",
        "row 5: a second row",
        "the first is row 2",
        "`repeat`",
    ),
    ("Title\n" + GOOD + "b,m,1.5,,0,1\n", "row 4: the score 1.5 is off its scale"),
    (GOOD + "b,m,inf,,0,1\n", "row 3: score is infinite"),
    (GOOD + "b,n,1,,inf,inf\n", "row 3: score_min is infinite"),
    (GOOD + "b,m,1,true,0,1\n", "row 3: it has both"),
    (GOOD + "b,m,1,,,\n", "row 3: a score needs its scale"),
    (GOOD + "b,m,1,,1,1\n", "row 3: score_min must be below"),
    (GOOD + "b,m,1,,0,1e300\n", "row 3: the scale is past the limit"),
    (GOOD + "b,m,1,,0,5\n", "row 3: 'm' has another scale in row 2"),
    (GOOD + "b,m,,true,,\n", "row 3: 'm' is a score here and pass/fail"),
    (GOOD + "b,M,1,,0,1\n", "letter case"),
    (GOOD + ",m,1,,0,1\n", "row 3: case_id is blank"),
    (GOOD + "x" * 513 + ",m,1,,0,1\n", "row 3: case_id is longer than the limit of 512"),
    (GOOD + f"b,m,{CONTENT},,0,1\n", "row 3: score (not shown) is not a number"),
    (GOOD + "b,n,,SECRET-CONTENT,,\n", "row 3: passed (not shown) is no verdict"),
    (GOOD + "b,n,,0.7,,\n", "row 3: passed '0.7' is no verdict"),
    (GOOD + "b,m,0,5,,0,1\n", "row 3: it has 7 cells", "decimal comma"),
    (GOOD + "b,m", "row 3: it has 2 cells", "cut short"),
    (GOOD + f'b,m,"{CONTENT}\nc,m,1,,0,1\n', "row 3: a quote"),
    (HEADER + 'a,m,"1,234",,0,5000\n', "row 2", "thousands separator"),
    (
        "case_id;criterion;score;score_min;score_max\na;m;2,5;0;5000\nb;m;1.234;0;5000",
        "row 3",
        "thousands",
    ),
    ("case_id,criterion,passed,cluster\na,m,1,x\na,n,1,y\n", "row 3: 'a' is in another cluster"),
    ("case_id,criterion,passed,better\na,m,1,lower\nb,m,1,higher\n", "row 3", "opposite"),
    ("case_id,criterion,passed,better\na,m,1,up\n", "row 2: better is 'up'"),
    (f"case_id,criterion,passed,answer\na,m,1,{CONTENT}\n", "unknown column 'answer'"),
    (f"case_id,criterion,passed,{CONTENT}\na,m,1,x\n", "unknown column number 4"),
    (f"case_id,criterion,passed,\na,m,1,{CONTENT}\n", "unknown column number 4"),
    ("case_id,critrion,passed\na,m,1\n", "is it criterion?"),
    ("case_id,criterion,passed,Passed\na,m,1,1\n", "twice"),
    ("case_id,criterion\na,m\n", "no column score or passed"),
    ("id,criterion,passed\na,m,1\n", "no column case_id"),
    (",case_id,criterion,passed\n0,a,m,1\n", "index=False"),
    ("a,m,0.1,,0,1\n" + HEADER + "q,m,1,,0,1\n", "row 1: it holds data", "row 2"),
    ("Title\na,b,,fail,,\n" + GOOD, "row 2: it holds data", "Move the header"),
    ("b,m,,,0,1\n" + GOOD, "row 1: it holds data"),
    ("1,m,0.1,,0,1\n" + HEADER, "row 1: it holds data"),
    ("case_id,criterion,passed\na,m,1\n" * 2, "row 3: the header occurs again"),
    ("\ufeffcase_id,criterion,passed\na,m,1\n" * 2, "row 3: the header occurs again"),
    (GOOD.encode("utf-16-le"), "byte-order mark"),
    (GOOD.encode("utf-32"), "Save it as UTF-8"),
    (f"case_id,criterion,passed,{'请问怎么退款' * 3}\na,m,1,x\n", "unknown column number 4"),
    ('{"case_id":"a","criterion":"m","passed":true,"passed":false}', "line 1", "key twice"),
    ('[{"case_id":"a","criterion":"m","passed":true,"passed":false}]', "key twice"),
    (json.dumps(ROW, indent=1) * 2, "one whole object a line"),
    (json.dumps({key: {"0": cell} for key, cell in ROW.items()}), 'orient="records"'),
    ("\ufeff\r\n", "empty"),
    (HEADER, "no rows"),
    (HEADER + ",,,,,\n", "no rows"),
    ("", "empty"),
    ("[]", "no rows"),
    (b"PK\x03\x04" + bytes(60), "workbook"),
    (b"\xd0\xcf\x11\xe0" + bytes(60), "workbook"),
    (gzip.compress(GOOD.encode())[:-9], "gzip"),
    (GOOD.encode() + b"\x81,m,1,,0,1\n", "UTF-8"),
    (b"PAR1" + bytes(60), "Parquet"),
    (json.dumps({"results": CONTENT}), "unknown format"),
    (
        json.dumps(ROW) + "\n\n" + json.dumps(ROW | {"reason": CONTENT}),
        "row 3: unknown column 'reason'",
    ),
    (
        json.dumps(ROW) + "\n" + json.dumps(ROW | {"case_id": [CONTENT]}),
        "row 2: case_id must be plain",
    ),
    (json.dumps(ROW) + "\n" + json.dumps(ROW | {"case_id": "\ud800"}), "row 2", "Unicode"),
    (json.dumps(ROW) + f'\n"{CONTENT}"', "row 2: expected an object"),
    (json.dumps(ROW) + f'\n{{"case_id": "{CONTENT}', "line 2", "truncated"),
    (json.dumps(ROW) + "\n" + "[" * 200_000, "nesting"),
    (json.dumps([ROW, ROW]), "row 2: a second row"),
    (
        json.dumps(ROW | {"passed": None, "score": True, "score_min": 0, "score_max": 1}),
        "not a number",
    ),
]


@pytest.mark.parametrize(
    ("data", "phrases"), [(data, rest) for data, *rest in REFUSED], ids=range(len(REFUSED))
)
def test_refusal(oloproof, folder, data, phrases):
    (folder / "good.csv").write_text(GOOD)
    (folder / "bad.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    result = oloproof("scores", "import", "good.csv", "bad.csv")
    assert (result.code, result.out) == (2, "")
    for phrase in ("bad.csv", *phrases):
        assert phrase in result.err
    assert "SECRET" not in result.err
    assert not (folder / ".oloproof").exists()


def test_ten_faults_are_listed_and_the_rest_counted(oloproof, folder):
    (folder / "bad.csv").write_text(HEADER + "".join(f"q{i},m,2,,0,1\n" for i in range(25)))
    lines = oloproof("scores", "import", "bad.csv").err.splitlines()
    assert [line.split(", ")[1].split(":")[0] for line in lines[:10]] == [
        f"row {n}" for n in range(2, 12)
    ]
    assert lines[10:] == ["... and 15 more."]


def test_parquet_with_content_is_refused(oloproof, folder):
    pl.DataFrame([ROW | {"answer": CONTENT}]).write_parquet(folder / "s.parquet")
    result = oloproof("scores", "import", "s.parquet")
    assert result.code == 2
    assert "unknown column 'answer'" in result.err


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
def test_a_mutated_file_gives_a_verdict_or_a_refusal(oloproof, example, suffix):
    (example / "small.csv").write_text(
        "".join((example / "after.csv").read_text().splitlines(True)[:13])
    )
    assert oloproof("scores", "convert", "small.csv", f"valid.{suffix}").code == 0
    valid, dice = (example / f"valid.{suffix}").read_bytes(), random.Random(suffix)
    scraps = [
        b"",
        b'"',
        b",",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"-",
        b"e999",
        b"{",
        b"[",
        b"null",
        b";",
    ]
    codes = set()
    for _ in range(80):
        data = valid
        for _ in range(dice.randint(1, 2)):
            at = dice.randrange(len(data))
            scrap = dice.choice([*scraps, f" {CONTENT}, it said ".encode()])
            # Parquet is found by offsets, so only a change in place gets past its footer.
            replaced = len(scrap) if suffix == "parquet" else dice.choice([0, 1, 1, 9])
            data = data[:at] + scrap + data[at + replaced :]
        (example / "mutant").write_bytes(data)
        result = oloproof(
            "scores",
            "import",
            "small.csv",
            "mutant",
            "--policy",
            "release.yaml",
            "--store",
            "memory",
        )
        codes.add(result.code)
        assert "raised" not in result.err, data
        assert "SECRET" not in result.err and not (result.code == 2 and result.out), data
    assert codes == {2, 3}


def test_a_folder_that_holds_no_export(oloproof, folder):
    (folder / "logs").mkdir()
    result = oloproof("scores", "import", "logs")
    assert result.code == 2
    assert "logs: it is a folder" in result.err
