"""An option given twice means both or is refused, and one that cannot apply is refused."""

from pathlib import Path

import click
import polars as pl
import pytest

from exports.support import FILES
from oloproof_core import ImportOptions, OloproofError, compare, read_run
from oloproof_core.cli import oloproof as root

PAIR = ("scores", "import", "before.csv", "after.csv")
TWO_PROMPTS = FILES / "promptfoo/two_prompts.json"


def single_options(context, words=()):
    command = context.command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            inner = click.Context(command.get_command(context, name), context)
            yield from single_options(inner, (*words, name))
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            yield words, option


def test_every_option_of_one_value_is_refused_twice(oloproof):
    found = list(single_options(click.Context(root)))
    assert (("plan",), "--policy") in [(words, option.opts[0]) for words, option in found]
    for words, option in found:
        flag = option.opts[0]
        result = oloproof(*words, flag, "1", f"{flag}=2")
        assert (result.code, f"{flag} is given twice" in result.err) == (2, True), words


def test_a_second_policy_never_lifts_the_first(oloproof, example):
    Path("lax.yaml").write_text(
        "require_validated_evaluators: false\nrules: [{id: low, metric: faithfulness, min: 0.1}]"
    )
    assert oloproof(*PAIR, "--policy", "lax.yaml").code == 0
    for first, second in (("release.yaml", "lax.yaml"), ("lax.yaml", "release.yaml")):
        assert oloproof(*PAIR, "--policy", first, "--policy", second).code == 3


@pytest.mark.parametrize(
    ("given", "phrase"),
    [
        ("--select a", "--select has no effect"),
        ("--judge gpt", "--judge has no effect"),
        ("--case-id id", "--case-id has no effect"),
        ("--scale faithfulnes 0 1", "Did you mean 'faithfulness'?"),
        ("--scale faithfulness 0 5", "contradicts --scale"),
        ("--scale faithfulness 0 5 --scale faithfulness 0 1", "two scales"),
    ],
)
@pytest.mark.parametrize("command", [PAIR, ("scores", "convert", "before.csv", "out.csv")])
def test_an_option_that_cannot_apply_is_refused(oloproof, example, command, given, phrase):
    result = oloproof(*command, *given.split())
    assert (result.code, phrase in result.err) == (2, True)


def test_a_committed_file_compares_with_a_fresh_export_under_its_options(oloproof):
    options = ("--select", "terse", "--case-id", "key")
    assert oloproof("scores", "convert", TWO_PROMPTS, "kept.csv", *options).code == 0
    assert oloproof("scores", "import", "kept.csv", TWO_PROMPTS, *options).code == 0


def test_keywords_that_cannot_apply_are_refused(example):
    frame = pl.read_csv("after.csv")
    assert compare("before.csv", frame, importer="csv").metrics
    with pytest.raises(OloproofError, match="importer= has no effect"):
        compare(frame, importer="csv")
    with pytest.raises(OloproofError, match="scales= has no effect"):
        compare(read_run(frame), options=ImportOptions(scales={"faithfulness": (0, 5)}))
    with pytest.raises(OloproofError, match="give select= once"):
        compare(TWO_PROMPTS, select=["terse"], options=ImportOptions(select="2"))
