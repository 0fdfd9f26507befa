import os
import pty
import re
import subprocess

import click
import pytest
from markdown_it import MarkdownIt

from reporters.support import MARKUP, Page, moved, reported
from timing import OLOPROOF


@pytest.mark.parametrize(
    ("runs", "shape"),
    [
        (moved(up=40), r"\.{10}0\.+\[=*\*=*\]"),
        (moved(down=40), r"\[=*\*=*\]\.+0\.{10}"),
        (moved(up=14, down=8), r"\.+\[=*0=*\*=*\]"),
        (moved(), r"\[={9}0={9}\]"),
        # The lower bound is a hair above zero, and must not be drawn on it.
        (moved(up=6), r"\.{10}0\[=*\*=*\]"),
    ],
)
def test_the_interval_is_drawn_against_zero(runs, shape):
    line = reported(runs).render().splitlines()[4]
    assert re.fullmatch(shape, line.split()[0])


def test_colour_adds_nothing_but_colour():
    report = reported(moved(down=40), {"kind": "superiority"})
    coloured = report.render(colour=True)
    assert coloured != click.unstyle(coloured) == report.render()


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_declines(example, no_color, coloured):
    ours, theirs = pty.openpty()
    command = [OLOPROOF, "scores", "import", "before.csv", "after.csv"]
    variables = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(command, stdout=theirs, env=variables, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"+0.022" in shown
    assert (b"\x1b[" in shown) == coloured


def test_a_pipe_gets_no_colour(example, oloproof):
    out = oloproof("scores", "import", "before.csv", "after.csv").out
    assert "[=0===*" in out
    assert "\x1b" not in out


def named(name):
    rule = {"id": name, "metric": name, "kind": "superiority"}
    runs = moved(down=3, missing=1, criterion=name, prefix=name)
    return reported(runs, rule, names=[name, name])


def test_a_name_cannot_steer_the_terminal_or_start_a_line():
    text = named("a\x1b[2J\rb\nGate: ALLOW").render()
    assert r"a\x1b[2J\rb\nGate: ALLOW" in text
    assert all(line.isprintable() for line in text.split("\n"))
    assert re.findall(r"^Gate: \w+", text, re.M) == ["Gate: BLOCK"]


def test_names_stay_text_in_markdown():
    name = f"{MARKUP}|*a*`b`[c](d)"
    render = MarkdownIt("commonmark").enable("table").render
    plain, marked = (Page(render(named(each).render("markdown"))) for each in ("plain", name))
    assert marked.elements == plain.elements
    assert name in marked.text
