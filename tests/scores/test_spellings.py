"""Values as R, pandas and spreadsheets write them."""

import io
import subprocess
import sys

import pandas as pd
import pytest

from oloproof_core import ExportRows, ImportOptions, OloproofError, Source, compare, read_run

SCORED = "case_id,criterion,score,score_min,score_max\n"


def csv(text):
    return Source("scores.csv", content=text.encode())


def test_cases_with_a_blank_word_for_a_cluster_stand_alone():
    def file(blank):
        rows = "".join(f"c{n},ok,{n % 2},{'x' if n < 2 else blank}\n" for n in range(9))
        return csv(f"case_id,criterion,passed,cluster\n{rows}")

    assert len({read_run(file(blank)).id for blank in ("", "NA", "null", "None", "#N/A")}) == 1


def test_a_file_and_its_pandas_frame_are_one_run():
    text = "case_id,criterion,passed,judge,judge_version,cluster\n1,ok,1,j,2,7\n2,ok,,,,\n"
    frame = pd.read_csv(io.StringIO(text))
    assert read_run(frame).id == read_run(frame.astype({"case_id": float})).id
    assert read_run(frame).id == read_run(csv(text)).id
    saved_again = csv(frame.to_csv(index=False))
    for pair in ((csv(text), saved_again), (saved_again, frame)):
        report = compare(*pair, judges=None)
        assert report.metrics[0].paired == 1
        assert report.judges[0].evaluator == compare(pair[0], judges=None).judges[0].evaluator


def test_ids_that_number_sections_keep_their_spelling():
    run = read_run(csv("case_id,criterion,passed\n1.0,ok,1\n1.1,ok,1\n1.10,ok,1\n"))
    assert run.case_ids.to_list() == ["1.0", "1.1", "1.10"]


@pytest.mark.parametrize(("yes", "no"), [("t", "F"), ("Y", "n"), ("1.00", "0.000")])
def test_short_verdicts(yes, no):
    run = read_run(csv(f"case_id,criterion,passed\na,ok,{yes}\nb,ok,{no}\n"))
    assert run.rows.value.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ("1.0000000009,0,1", 1),
        ("-1e-12,0,1", 0),
        ("5.0000005,1,5", 5),
        ("82.3%,0,1", 0.823),
        ("50 %,0%,100%", 0.5),
        ("50%,0,100", 50),
    ],
)
def test_a_score_is_read(cells, value):
    assert read_run(csv(f"{SCORED}a,m,{cells}\n")).rows.value.tolist() == [value]


@pytest.mark.parametrize(
    ("cells", "phrase"),
    [("1.001,0,1", "off its scale"), ("50%,0,5", "ambiguous"), ("x%,0,1", "not a number")],
)
def test_a_score_is_refused(cells, phrase):
    with pytest.raises(OloproofError, match=f"row 2: .*{phrase}"):
        read_run(csv(f"{SCORED}a,m,{cells}\n"))


def test_an_export_keeps_a_score_that_rounding_put_off_its_scale():
    rows = ExportRows(csv(""), ImportOptions(), tool="acme")
    rows.add_score(rows.add_case("line 1", name="a"), "cosine", 1.0000000009)
    assert read_run(rows.imported().rows).rows.value.tolist() == [1]


def test_a_given_scale_fills_in_what_a_scores_file_lacks():
    stars = ImportOptions(scales={"Star rating": (1, 5)})
    whole = read_run(csv(f"{SCORED}a,star_rating,4,1,5\n"), options=stars)
    assert read_run(csv("case_id,criterion,score\na,star_rating,4\n"), options=stars).id == whole.id
    for text in (f"{SCORED}a,star_rating,4,0,5\n", "case_id,criterion,passed\na,star_rating,1\n"):
        with pytest.raises(OloproofError, match=r"row 2: .*contradicts"):
            read_run(csv(text), options=stars)


def test_an_error_names_the_users_own_metric():
    name = "Overall answer quality"
    rows = [{"case_id": "a", "criterion": name, "passed": True}]
    policy = {"rules": [{"id": "r", "metric": f"{name} v2", "min": 0.5}]}
    scored = csv(f"{SCORED}a,{name},1,0,1\n")
    for call in (
        lambda: read_run(rows * 2),
        lambda: compare(rows, scored, judges=None),
        lambda: compare(rows, policy=policy, judges=None),
    ):
        with pytest.raises(OloproofError, match=name) as refused:
            call()
        assert "not shown" not in str(refused.value)


def test_a_dash_is_standard_input(example, oloproof):
    command = [sys.executable, "-m", "oloproof_core", "scores", "import", "before.csv", "-"]
    piped = subprocess.run(command, input=(example / "after.csv").read_bytes(), capture_output=True)
    assert (piped.returncode, read_run("after.csv").id.encode() in piped.stdout) == (0, True)
    assert "given twice" in oloproof("scores", "import", "-", "-").err
