"""Rankings and trends in each reporter, and the files that they write."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gate.support import rows
from oloproof_core import Ranking, Trend, compare, rank, trend
from test_docs import blocks

HOSTILE = "<script>|x\x1b[31m"
COSTS = rows([2] * 40, (0, float("inf")), criterion="cost")
SHAPES = {
    "verdicts": [rows([1] * 40), rows([0] * 40)],
    "equal": [rows([0] * 40)] * 2,
    "one case": [rows([3], (1, 5)), rows([4], (1, 5))],
    "unscored": [rows([1] * 40), rows([None] * 40), rows([1] * 40)],
    "amounts": [rows([value, None], (0, float("inf"))) for value in (0, 3)],
    "from zero": [rows([value] * 40, (0, float("inf"))) for value in (0, 3)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_reporter_writes_every_shape_and_names_stay_text(shape):
    systems = {f"{HOSTILE}{n}": run + COSTS for n, run in enumerate(SHAPES[shape])}
    ranking = rank(systems, metric="m", cost="cost", margin="5%" if shape != "one case" else 1)
    for result, model in ((ranking, Ranking), (trend(systems), Trend)):
        assert model.model_validate_json(result.render("json")) == result
        assert "\x1b" not in result.render()
        summary = MarkdownIt().enable("table").render(result.render("markdown"))
        for page in (result.render("html"), summary, result._repr_html_()):
            assert "<script" not in page
            assert "&lt;script&gt;|x" in page
            assert "Can you trust the judge?" in page


@pytest.fixture(params=["rank", "trend"])
def command(request, example):
    metric = compare("before.csv").metrics[0].criterion
    return [request.param, "before.csv", "after.csv", "--metric", metric]


@pytest.mark.parametrize("suffix", ["md", "json", "html"])
def test_a_report_replaces_an_earlier_one_and_nothing_else(oloproof, command, suffix):
    for _ in range(2):
        assert oloproof(*command, "--report", f"out.{suffix}").code == 0
    Path(f"mine.{suffix}").write_text("my own work")
    assert oloproof(*command, "--report", f"mine.{suffix}").code == 2
    assert Path(f"mine.{suffix}").read_text() == "my own work"
    assert "one of the inputs" in oloproof(*command, "--report", "after.csv").err


def test_a_reporter_without_the_hook_is_refused_and_nothing_is_written(oloproof, command):
    result = oloproof(*command, "--report", "out.md", "--summary", "junit")
    assert (result.code, "'junit' cannot write" in result.err) == (2, True)
    assert not Path("out.md").exists()
    assert not Path(".oloproof").exists()


@pytest.mark.parametrize("page", ["choosing.md", "trends.md"])
def test_the_manuals_python_runs(example, capsys, page):
    (block,) = blocks(f"docs/{page}", "python")
    exec(block, {})
    assert capsys.readouterr().out.startswith(("['new'", "{'faithfulness': None"))
