"""Tables with the habits that could hide a loss: odd names, totals, merged cells and ratings."""

import io
import json
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from oloproof_core import (
    ImportOptions,
    OloproofError,
    RunStore,
    Source,
    compare,
    hashed_id,
    read_run,
)
from oloproof_core.importing import delimited
from oloproof_plugins.rules.suggestion import suggest_policy

CASES = "id,question,correct,quality\n" + "".join(
    f"q{n},Why {n}?,{n % 3 > 0:d},0.{n + 1}\n" for n in range(9)
)
EVERY = {
    "version": 1,
    "require_validated_evaluators": False,
    "rules": [{"id": "all", "kind": "no_regression", "metric": "*"}],
}


def file(content, name="t.csv"):
    return Source(name, content=content if isinstance(content, bytes) else content.encode())


def read(content, name="t.csv", **options):
    return read_run(file(content, name), options=ImportOptions(**options))


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        *((name, "0.2 0.9", "amount") for name in ("time_s", "elapsed", "Response Time", "usd")),
        ("cost_efficiency", "0.2 0.9", "score"),
        *((name, "0 1", "pass_fail") for name in ("on_time", "runtime_error", "latency_sla_met")),
        ("grade", "Correct INCORRECT", "pass_fail"),
        ("grade", "✔️ ❌", "pass_fail"),
        ("grade", "correct partial", None),
        ("tokens/s", "30 40", None),
        ("extracted_answer", "yes no", None),
    ],
)
def test_what_a_column_is(header, cells, kind):
    first, second = cells.split()
    run = read(f"id,ok,{header}\na,1,{first}\nb,0,{second}\n")
    assert [c.kind for c in run.criteria.values() if c.name != "ok"] == [kind] * bool(kind)
    if header == "grade" and kind:
        assert run.rows_of("grade").value.tolist() == [1, 0]


def test_a_point_between_thousands_is_no_decimal_point():
    with pytest.raises(OloproofError, match=r"row 2: 'latency' is no number.*thousands"):
        read("id;latency\na;1.200\nb;950\n")
    for cells in (("1.200", "9.000"), ("1.234", "9"), ("1.200", "0")):
        run = read("id,latency\na,{}\nb,{}\n".format(*cells))
        assert run.rows.value.tolist() == list(map(float, cells))


def test_the_note_names_columns_of_text():
    assert read("id,ok,status\na,1,success\nb,0,error\n").notes[0].endswith("Left out: status.")


@pytest.mark.parametrize(
    "last", ["Accuracy,,0.67,0.5", "Passed,,6,", "Average,all,0.667,0.5", "Max,,1,0.9"]
)
def test_a_closing_row_under_any_label_is_no_case(last):
    assert read(CASES + last).id == read(CASES).id


@pytest.mark.parametrize(
    "text",
    [
        "name,ok\nAnn,1\nBo,1\nMax,0\n",
        "id,level,ok\n1,Hard,1\n2,Easy,1\n3,Average,0\n",
        "id,topic,s\na,x,1\nb,x,0\nc,x,0.5\n",
    ],
)
def test_a_last_case_that_resembles_a_total_is_kept(text):
    assert len(read(text).case_ids) == 3


def test_merged_cells_are_refused_and_a_sparse_tag_is_not():
    rows = "id,topic,ok\na,x,1\nb,{},0\nc,,0\nd,y,1\ne,,0\n"
    for options in ({"tags": ["topic"]}, {"cluster": "topic"}, {"system": "topic"}):
        with pytest.raises(OloproofError, match="row 3: 'topic' is filled in only where it"):
            read(rows.format(""), **options)
    assert list(read(rows.format("x"), tags=["topic"]).tags["topic"]) == ["x", "x", "", "y", ""]


@pytest.mark.parametrize("failed", ["timed out", [], 0])
def test_one_odd_row_hides_no_nested_score(failed):
    rows = [{"id": "a", "scores": failed}, {"id": "b", "scores": {"ok": True}}]
    rows += [{"id": "c", "scores": {"ok": False}}]
    run = read("\n".join(map(json.dumps, rows)), "t.jsonl")
    assert run.to_frame()["passed"].to_list() == [None, True, False]


def test_what_pandas_and_r_write_by_default():
    frame = pd.DataFrame({"id": ["a", "b"], "ok": [1, 0]})
    with pytest.raises(OloproofError, match='orient="records"'):
        read(frame.to_json(), "t.json")
    assert read('"id"\t"ok"\n"1"\t"a"\t1\n"2"\t"b"\t0\n', "t.tsv").id == read_run(frame).id
    timed = read_run(frame.assign(duration=pd.to_timedelta([1.5, 2], "s")))
    assert timed.rows_of("duration").value.tolist() == [1.5, 2]


def test_a_very_long_cell_in_an_irregular_file():
    assert list(read(f'id, context, ok\na, "{"x, " * 100_000}", 1\n').criteria) == ["ok"]


@pytest.mark.parametrize("row_end", ["\n", "\r"])
def test_the_row_limit_holds_for_long_rows(monkeypatch, row_end):
    monkeypatch.setattr(delimited, "MAX_ROWS", 150)
    monkeypatch.setattr("oloproof_core.scores.source.MAX_ROWS", 150)
    rows = ["id,answer,ok", *(f"a{n},{'x' * 1000},1" for n in range(160))]
    with pytest.raises(OloproofError, match="more than the limit"):
        delimited.read(file(row_end.join(rows)))
    assert delimited.read(file(row_end.join(rows[:150]))).frame.height == 149


@pytest.mark.parametrize(
    ("columns", "text", "problem"), [(1, "x" * 5000, "unpacked, it is larger"), (99, "x", "spans")]
)
def test_an_ods_file_counts_what_it_repeats(columns, text, problem):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as book:
        book.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="1000000">'
            f'<table:table-cell table:number-columns-repeated="{columns}" '
            f'office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
            "</table:table-row></table:table>",
        )
    with pytest.raises(OloproofError, match=problem):
        read(data.getvalue(), "t.ods")


@pytest.mark.parametrize("word", ["-", "\N{EM DASH}", r"\N", "undefined", "(null)"])
def test_a_placeholder_is_no_cluster(word):
    rows = "case_id,criterion,passed,cluster\na,ok,1,{0}\nb,ok,0,{0}\nc,ok,0,t-1\n"
    assert read(rows.format(word)).id == read(rows.format("")).id


def test_a_question_as_a_criterion_is_content():
    rows = "case_id,criterion,passed\na,Is ZEBRA named?,1\n"
    with pytest.raises(OloproofError, match="row 2: criterion reads as a sentence") as refused:
        read(rows)
    assert "ZEBRA" not in str(refused.value)
    assert list(read(rows, free_text="hash").criteria) == [hashed_id("Is ZEBRA named?")]
    assert list(read(rows, free_text="keep").criteria) == ["Is ZEBRA named?"]


def rated(header, value):
    return file(f"id,ok,{header}\n" + "".join(f"a{n},1,{value}\n" for n in range(30)))


def rated_in_a_tool(header, value):
    rows = [{"user_input": f"q{n}", "reference": "r", "ok": 1, header: value} for n in range(30)]
    return file("\n".join(map(json.dumps, rows)), "t.jsonl")


@pytest.mark.parametrize("run", [rated, rated_in_a_tool])
@pytest.mark.parametrize("header", ["helpfulness", "length_score"])
def test_every_metric_waits_for_a_scale(run, header):
    runs = run(header, 5), run(header, 2)
    with pytest.raises(OloproofError, match=f"every score, and '{header}' was not imported"):
        compare(*runs, policy=EVERY, judges=None)
    scaled = ImportOptions(scales={header: (1, 5)})
    assert compare(*runs, policy=EVERY, options=scaled, judges=None).gate.exit_code == 1
    draft = suggest_policy(read_run(runs[0]))
    assert '"*"' not in draft
    assert re.search(f"NOT GATED: .?{header}.? was not imported", draft)
    store = RunStore("memory")
    store.save(baseline := read_run(runs[0]))
    with pytest.raises(OloproofError, match=f"every score, and '{header}' was not imported"):
        compare(store.get(baseline.id), runs[1], policy=EVERY, judges=None)


@pytest.mark.parametrize("run", [rated, rated_in_a_tool])
def test_every_metric_says_that_it_skips_a_count(run):
    report = compare(run("api_calls", 5), run("api_calls", 2), policy=EVERY, judges=None)
    assert report.gate.exit_code == 0
    assert "The rule all does not check what was left out: api_calls." in report.notes


def test_recognising_a_table_loads_no_other_format():
    program = """
import sys
from oloproof_core import Source, read_run
read_run(Source("t.csv", content=b"id,ok\\na,1"))
read_run(Source("t.jsonl", content=b'{"id": "a", "ok": 1}'))
print(*{"msgspec", "fastexcel", "defusedxml", "xml"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stdout.split() == []
