"""Tables with a column for each criterion: every format, every guess, and no content."""

import gzip
import io
import json
import math
import shlex
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from oloproof_core import (
    ImportOptions,
    OloproofError,
    Source,
    compare,
    hashed_id,
    locate,
    read_run,
)
from oloproof_core.cli import main
from oloproof_core.scores.reading import read_systems

MARKER = "ZEBRA"
TABLE = pl.DataFrame(
    {
        "id": ["a", "b", "c", "d"],
        "question": [f'{MARKER} {n}, "quoted"\nand so on?' for n in range(4)],
        "answer": [MARKER, "1", "0", "1"],
        "topic": ["billing", "billing", f"Is {MARKER} here?", None],
        "Correct": [True, False, None, True],
        "faithfulness": [0.25, 1 / 3, 1e-12, None],
        "latency_ms": [1200, 0, 980, 15000],
    }
)


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def file(content, name="t.csv"):
    return Source(name, content=content if isinstance(content, bytes) else content.encode())


def read(content, **options):
    return read_run(file(content), options=ImportOptions(**options))


def kinds(run):
    return {name: criterion.kind for name, criterion in run.criteria.items()}


TOTALS = ["Total", None, None, None, 2, 0.58, 17180]
FORMS = {
    "csv": lambda: file(TABLE.write_csv()),
    "semicolons": lambda: file(TABLE.write_csv(separator=";", decimal_comma=True)),
    "utf-16": lambda: file(TABLE.write_csv(separator="\t").encode("utf-16"), "t.txt"),
    "title": lambda: file("Results\nModel:,gpt-4o\n\n" + TABLE.write_csv()),
    "pandas' index": lambda: file(as_pandas(TABLE).to_csv()),
    "R's index": lambda: file(TABLE.with_row_index("", 1).write_csv(quote_style="non_numeric")),
    "totals": lambda: file(
        TABLE.write_csv() + "\nTotal,,,,2,0.58,17180\nAverage,,,,67%,0.19,4295\n"
    ),
    "bare totals": lambda: file(TABLE.write_csv() + ",,,,2,0.58,17180\n"),
    "error cells": lambda: file(TABLE.write_csv(null_value="#DIV/0!").replace("!,true", "!,TRUE")),
    "shuffled": lambda: file(TABLE.reverse().select(TABLE.columns[::-1]).write_csv()),
    "gzip": lambda: file(gzip.compress(TABLE.write_csv().encode()), "t.csv.gz"),
    "json lines": lambda: file(TABLE.write_ndjson(), "t.jsonl"),
    "json": lambda: file(json.dumps(TABLE.to_dicts(), indent=2), "t.json"),
    "parquet": lambda: file(parquet(TABLE), "t.parquet"),
    "workbook": lambda: file(
        workbook(Empty=[], Results=[["Results"], [], TABLE.columns, *TABLE.rows(), TOTALS]),
        "t.xlsx",
    ),
    "polars": lambda: TABLE,
    "lazy": TABLE.lazy,
    "pandas": lambda: as_pandas(TABLE),
    "pandas by id": lambda: as_pandas(TABLE).set_index("id"),
    "row dicts": lambda: iter(TABLE.to_dicts()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_run_of_the_scores_file(form):
    rows = [
        {"case_id": r["id"], "criterion": "correct", "passed": r["Correct"]}
        for r in TABLE.to_dicts()
    ]
    for name, high in (("faithfulness", 1), ("latency_ms", math.inf)):
        scale = {"criterion": name, "score_min": 0, "score_max": high}
        rows += [{"case_id": r["id"], "score": r[name], **scale} for r in TABLE.to_dicts()]
    run = read_run(FORMS[form](), options=ImportOptions(tags=["topic"]))
    assert run.id == read_run(rows).id
    assert run.tags["topic"][:3].to_list() == ["billing", "billing", hashed_id(TABLE["topic"][2])]
    assert (
        "cases by id; pass/fail: correct; score: faithfulness; amount: latency_ms" in run.notes[0]
    )


def test_a_counter_gives_way_to_the_input():
    run = read("id,question,ok\n2,Two,0\n1,One,1\n")
    assert set(run.case_ids) == {hashed_id("One"), hashed_id("Two")}
    assert locate(file("question,ok\nOne,1\n"), [hashed_id("One")]) == {hashed_id("One"): ["row 2"]}
    assert list(read("id,question,ok\n7,Two,0\n3,One,1\n").case_ids) == ["3", "7"]


def test_what_each_column_becomes():
    run = read(
        "id,label,stars,share,seed,total_tokens,tokens_per_second,winner,variant,answer_relevancy\n"
        "a,1,4,50%,0,12,30,win,baseline,0.5\nb,0,2,75%,1,15,40,loss,baseline,1\n"
    )
    assert kinds(run) == {
        "answer_relevancy": "score",
        "share": "score",
        "total_tokens": "amount",
        "winner": "preference",
    }
    assert set(run.left_out) == {"stars", "seed", "tokens_per_second"}
    assert run.rows_of("share").value.tolist() == [0.5, 0.75]
    assert run.rows_of("winner").value.tolist() == [1, -1]


def test_options_choose_the_columns():
    text = "key,doc,n,label,stars,ok,wait\na,d,1,1,4,1,3\na,d,2,0,2,1,9\n"
    run = read(
        text,
        case_id="key",
        cluster="doc",
        repeat="n",
        metrics=["label"],
        scales={"stars": (1, 5)},
        amounts=["wait"],
        judge="gpt",
    )
    assert kinds(run) == {"label": "pass_fail", "stars": "score", "wait": "amount"}
    assert (run.repeats, list(run.clusters)) == (("1", "2"), ["d"])
    assert run.criteria["stars"].names_a_judge


def test_a_case_called_sum_is_a_case():
    assert list(read("id,ok\nadd,1\nmul,1\nsum,0\n").case_ids) == ["add", "mul", "sum"]


def test_a_changed_judge_is_seen():
    with pytest.raises(OloproofError, match="judge"):
        compare(file("id,ok,judge\na,0,strict\n"), file("id,ok,judge\na,1,kind\n"), judges=None)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (f"id,ok\na,1\nb,{MARKER}\nc,0\n", "row 3: 'ok' is no number"),
        (f"id,question,ok\na,{MARKER},1\n,{MARKER},0\nc,x,1\n", "row 3: 'id' is blank"),
        (
            f"question,ok\n{MARKER},1\n{MARKER},0\n",
            "row 3: a second row for one case; the first is row 2",
        ),
        (f"What is {MARKER}?,{MARKER},1\nAnd so?,no,0\n", "no header row"),
        ("id,metric,value\na,x,1\na,y,0\n", "this is a scores file"),
        ("id,question,ok\na,x,1\nb,cut sh", "row 3: it has 2 cells"),
        ("a,1\nid,ok\nb,0\nc,1\n", "row 1: it holds data"),
        ("id,ok\n", "no rows"),
        ("case_id,criterion,passed,answer\na,m,1,x\n", "unknown column 'answer'"),
        (workbook(R=[["id", "ok"], ["a", 1], ["b", MARKER], ["c", 0]]), "sheet 'R', row 3"),
    ],
    ids=range(10),
)
def test_refusals(text, says):
    with pytest.raises(OloproofError, match=says) as refused:
        read(text)
    assert MARKER not in str(refused.value)


@pytest.mark.parametrize(
    "contents",
    [
        ["id,model,ok\na,old,1\nb,old,0\na,new,1\nb,new,1\n"],
        ["id,model,trial,ok\na,old,0,1\na,old,1,0\na,new,0,1\na,new,1,1\n"],
        ["id,stars\na,4\nb,2\n"],
        ["ticket,ok\nT-1,1\nT-2,0\n"],
        ["id,question_id,ok\nx,q1,1\ny,q1,0\nz,q2,0\n"],
        [workbook(Old=[["id", "ok"], ["a", 1]], New=[["id", "ok"], ["a", 0]])],
        ["id,f1\na,1\nb,0\n", "id,f1\na,0.5\nb,0\n"],
        ["id,ok,stars\na,1,1\nb,1,1\n", "id,ok,stars\na,1,5\nb,1,1\n"],
        ["id,question,ok\n1,x,1\n2,y,0\n3,z,1\n", "id,question,ok\n1,x,1\n3,z,0\n"],
    ],
    ids=range(9),
)
def test_a_refusal_prints_the_command_that_works(folder, capsys, contents):
    for number, content in enumerate(contents):
        (folder / f"run {number}.csv").write_bytes(file(content).head)
    assert main(["scores", "import", *(f"run {n}.csv" for n in range(len(contents)))]) == 2
    assert main(shlex.split(capsys.readouterr().err.splitlines()[-1])[1:]) == 0


def test_python_is_told_the_call():
    frame = pl.DataFrame({"id": ["a", "a"], "model": ["x", "y"], "ok": [1, 0]})
    with pytest.raises(OloproofError) as refused:
        compare(frame, judges=None)
    assert str(refused.value).endswith("options=ImportOptions(system='model'), select=['x', 'y']")


def test_no_content_leaves(folder, capsys, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    sentence = f"Why is {MARKER} so?"
    rows = [["id", "prompt", "model", "topic", "thread", sentence, f"Or {sentence}"]]
    rows += [[f"{n} {sentence}", MARKER, sentence, sentence, sentence, n % 2, 9] for n in range(9)]
    (folder / "in.xlsx").write_bytes(workbook(**{f"{MARKER} a b c d e f g h i": rows}))
    reading = ["--system", "model", "--tag", "topic", "--tag", "prompt", "--cluster", "thread"]
    assert main(["scores", "import", "in.xlsx", *reading, "--report", "r.html", "--json"]) == 0
    assert main(["scores", "convert", "in.xlsx", "out.csv", *reading]) == 0
    assert main(["scores", "import", "in.xlsx", "--system", "model", "--select", "x"]) == 2
    (folder / "in.xlsx").unlink()
    written = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert MARKER.lower() not in f"{capsys.readouterr()}{written}".lower()


def test_systems_of_a_table_and_of_a_scores_file():
    options = ImportOptions(system="model", tags=["topic"])
    table = file("id,model,topic,ok\na,y,t,1\na,x,t,0\n")
    scores = file("case_id,criterion,passed,model,topic\na,ok,1,y,t\na,ok,0,x,t\n")
    found = [read_systems(each, options=options) for each in (table, scores)]
    assert [(name, run.id) for name, run in found[0].items()] == [
        (n, r.id) for n, r in found[1].items()
    ]
    assert {name: run.rows.value.tolist() for name, run in found[0].items()} == {"y": [1], "x": [0]}
    assert list(found[1]["x"].tags["topic"]) == ["t"]


def test_a_scores_file_may_be_a_workbook_or_gzipped():
    rows = [["case_id", "criterion", "passed"], ["007", "ok", True], [2, "ok", False]]
    text = b"case_id,criterion,passed\n007,ok,1\n2,ok,0\n"
    assert read(workbook(S=rows)).id == read(gzip.compress(text)).id == read(text).id


@pytest.mark.parametrize(
    "wrap", [list, tuple, np.array, pd.Series, pl.Series, lambda v: dict(enumerate(v))]
)
def test_plain_values(wrap):
    report = compare(wrap([0.5, 0.25, 1.0]), wrap([0.75, 0.5, 1.0]), judges=None)
    assert report.metrics[0].estimate == pytest.approx(0.5 / 3)


def test_values_of_unequal_length_are_refused():
    with pytest.raises(OloproofError, match="differ in length: 3 and 2"):
        compare([1, 0, 1], [1, 0], judges=None)


@pytest.mark.parametrize("ids", [range(0, 6000, 2), range(3000)], ids=["ids", "a counter"])
@pytest.mark.parametrize("last", [{}, {"late": True, "s": None}, {"s": math.nan}])
def test_large_json_lines_read_as_their_rows_do(ids, last):
    rows = [
        {"id": n, "question": f"{n} " * 800, "scores": {"ok": n % 3 == 0}, "s": 0.5} for n in ids
    ]
    rows[-1] |= last
    run = read_run(file("\n".join(map(json.dumps, rows)), "t.jsonl"))
    assert run.id == read_run(rows).id
    assert set(run.criteria) == {"scores_ok", "s", *last}


def test_a_tag_in_another_letter_case_is_the_same_tag():
    run = read("id,topic,ok\na,billing,1\nb,BILLING,0\nc,billing,1\n", tags=["topic"])
    assert set(run.tags["topic"]) == {"billing"}


def test_an_infinite_score_is_refused_by_row():
    with pytest.raises(OloproofError, match="row 3: 's' is no number"):
        read("id,ok,s\na,1,0.5\nb,1,inf\nc,0,1\n")


def test_a_sheet_of_notes_holds_no_data():
    book = workbook(Notes=[["Run on Monday"], ["by the team"]], Results=[["id", "ok"], ["a", 1]])
    assert list(read(book).case_ids) == ["a"]


def test_line_breaks_in_cells_do_not_count_towards_the_row_limit():
    answer = "\n" * 10_000
    text = "id,answer,ok\n" + "".join(f'a{n},"{answer}x",1\n' for n in range(2100))
    assert len(read(text).case_ids) == 2100
