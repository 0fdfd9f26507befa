import random
import shutil
import subprocess
from pathlib import Path

import pytest

import oloproof_core as core
from judges.support import JUDGES, flipped, read_rows, score_rows, verdict_rows, write_rows

SECRET = "the patient asked about her diagnosis"
AWKWARD_IDS = [
    *(
        "007",
        "7",
        "1e5",
        "100000",
        "1-2",
        "=1+1",
        "'=1+1",
        "'007",
        "+1",
        "-1",
        "@a",
        "1/2",
        "12:30",
    ),
    *(
        "TRUE",
        "Mar-1",
        "May 2024",
        "NA",
        "50%",
        "$5",
        "(1)",
        "1,5",
        'a "b"',
        "12345678901234567890",
    ),
    *("é", "質問", "#N/A", "Mon Jan 5 2026", "Sept. 3", "a;b"),
]


@pytest.fixture
def filled(project, truth):
    return [row | {"passed": truth[row["case_id"]]} for row in project.export("run", size=12)]


def test_a_sheet_is_blind(project, truth):
    project.add("opposite", flipped(truth, truth))
    project.add("scored", score_rows(dict.fromkeys(truth, 0.5)))
    one, other = project.export("run"), project.export("opposite")
    assert list(one[0]) == ["case_id", "run_id", "criterion", "sample_size", "passed"]
    assert [row | {"run_id": ""} for row in one] == [row | {"run_id": ""} for row in other]
    assert {(row["passed"], row["score"]) for row in project.export("scored")} == {("", "")}


def test_export_never_overwrites(oloproof, truth):
    Path("sheet.csv").write_text("work")
    options = ("--criterion", "ok", "--sample", 5, "--out", "sheet.csv")
    result = oloproof("labels", "export", "run", *options)
    assert (result.code, Path("sheet.csv").read_text()) == (2, "work")


def test_export_does_not_pass_csv_off_as_a_workbook(oloproof, truth):
    result = oloproof(
        "labels", "export", "run", "--criterion", "ok", "--sample", 5, "--out", "sheet.xlsx"
    )
    assert (result.code, Path("sheet.xlsx").exists()) == (2, False)


def test_a_sheet_imports_on_another_machine(project, filled):
    shutil.rmtree(".oloproof")
    result = project.oloproof("labels", "import", write_rows("sheet.csv", filled), "--by", "x")
    assert result.code == 2 and "scores import" in result.err
    project.add("renamed", read_rows("run.csv")[::-1])
    assert project.submit(filled[::-1])["added"] == 12


@pytest.mark.parametrize(
    "fault",
    [
        {"case_id": "c999"},
        {"case_id": SECRET},
        {"case_id": ""},
        {"run_id": "run_0123456789"},
        {"run_id": SECRET},
        {"criterion": SECRET},
        {"passed": "maybe"},
        {"passed": SECRET},
        {"score": 0.5},
        {"sample_size": 0},
        {"sample_size": 120},
        {"sample_size": SECRET},
        {"repeat": 2},
    ],
    ids=str,
)
def test_one_bad_row_refuses_the_file_and_is_named(oloproof, filled, fault):
    filled[3] |= fault
    result = oloproof("labels", "import", write_rows("sheet.csv", filled), "--by", "x")
    assert result.code == 2 and "sheet.csv, row 5" in result.err and "patient" not in result.err
    assert not JUDGES.exists()


@pytest.mark.parametrize(
    ("text", "options", "remedy"),
    [
        ("case_id,passed\nc001,pass\n", (), "--run"),
        ("case_id,passed\nc001,pass\n", ("--run", "run"), "--criterion"),
        ("case_id,criterion,passed\nc001,ok,\n", ("--run", "run"), "no labels"),
        ("case_id,criterion,passed\nc001,ok,1\nc001,ok,0\n", ("--run", "run"), "row 3"),
        ("case_id,criterion,passed,judge\nc001,ok,1,j\n", ("--run", "run"), "a scores file"),
        (
            "case_id,criterion,passed\nc001,ok,1\n",
            ("--run", "run", "--by", "YOUR_NAME"),
            "own name",
        ),
        ("case_id,criterion,passed\nc001,ok,1\n", ("--run", "run", "--judges", ""), "empty"),
        ("case_id,criterion,passed\nc001,ok,1\n", ("--run", "run", "--judges", "no/j"), "folder"),
    ],
)
def test_refusals_give_a_remedy(oloproof, truth, text, options, remedy, monkeypatch):
    monkeypatch.setenv("LOGNAME", "x")
    Path("own.csv").write_text(text)
    result = oloproof("labels", "import", "own.csv", *options)
    assert result.code == 2 and remedy in result.err
    assert not JUDGES.exists()


def test_a_labellers_notes_are_not_kept(project, filled):
    imported = project.submit([row | {SECRET: SECRET} for row in filled])
    assert imported["added"] == 12 and imported["notes"]
    assert "patient" not in JUDGES.read_text() + str(imported)


def test_a_sheet_saved_by_a_european_spreadsheet_reads_the_same(project, filled):
    project.submit(filled)
    lines = [";".join(map(str, row.values())) for row in filled]
    text = "\r\n".join(["Labels", " Case ID;run_id;criterion;sample_size;Passed", *sorted(lines)])
    Path("saved.csv").write_text(text, encoding="utf-16")
    imported = project.json("labels", "import", "saved.csv", "--by", "labeller-1")
    assert (imported["added"], imported["unchanged"]) == (0, 12)


def through_libreoffice(soffice, sheet):
    office = [soffice, f"-env:UserInstallation={Path('profile').resolve().as_uri()}", "--headless"]
    # Commas, double quotes, UTF-8, US English, and the eager detection of dates and percentages.
    reading = "--infilter=CSV:44,34,76,1,,1033,false,true"
    saving = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", "saved"]
    subprocess.run([*office, reading, *saving, sheet], check=True, capture_output=True, timeout=600)
    return Path("saved", sheet)


@pytest.mark.parametrize("calc", [False, True], ids=["untouched", "calc"])
def test_awkward_ids_come_back_as_the_same_cases(project, need_program, calc):
    run = core.read_run(verdict_rows(dict.fromkeys(AWKWARD_IDS, True), "1-2"), name="run")
    core.RunStore().save(run)
    rows = [row | {"passed": "pass"} for row in project.export("run", criterion="1-2")]
    sheet = write_rows("sheet.csv", rows)
    saved = through_libreoffice(need_program("soffice"), sheet) if calc else sheet
    assert [row["case_id"] for row in read_rows(saved)] == [row["case_id"] for row in rows]
    imported = project.json("labels", "import", saved, "--by", "x")
    assert (imported["added"], imported["blank"]) == (len(AWKWARD_IDS), 0)


def mutated(dice, data):
    pieces = [b"", b",", b"\n", b'"', b"\0", b"\xff", b"'", b"-1", b"1e308", b"inf", b"9" * 30]
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(data))
        piece = dice.choice([*pieces, SECRET.encode(), data[start : start + 50]])
        if dice.random() < 0.5:
            data = data[:start] + piece + data[start + dice.choice([0, 1, 8, 60]) :] or b"\n"
        else:
            cells = data.split(b",")
            cells[dice.randrange(len(cells))] = piece
            data = b",".join(cells) or b"\n"
    return data


def test_mutated_sheets_give_a_verdict_or_a_refusal(oloproof, filled):
    dice, original, codes = random.Random(4), Path(write_rows("s.csv", filled)).read_bytes(), set()
    for _ in range(200):
        JUDGES.unlink(missing_ok=True)
        Path("s.csv").write_bytes(data := mutated(dice, original))
        result = oloproof("labels", "import", "s.csv", "--by", "x")
        codes.add(result.code)
        assert "unexpected" not in result.err and "patient" not in result.out + result.err, data
        assert JUDGES.exists() == (result.code == 0)
        if result.code == 0:
            assert oloproof("evaluators", "validate", "ok", "--by", "x").code in (0, 3), data
            assert "patient" not in JUDGES.read_text()
    assert codes == {0, 2}
