"""Policies as people write them."""

import random
from pathlib import Path

import pytest

from gate.support import changes
from oloproof_core import OloproofError, compare
from oloproof_core.kit import read_runs
from oloproof_core.policy.settings import load_policy

YAML = """\
# Qualité
version: 1
confidence_level: 0.95
require_validated_evaluators: false
warn_on: [MANUAL_REVIEW]
exclude: [007]
cluster_by: '^(q\\d+)'
metrics:
  m: {better: higher}
rules:
  - id: no-worse
    kind: non_inferiority
    metric: m
    margin: 5%
  - {id: floor, metric: m, min: 0.8, min_support: 10, cases: q}
"""
TOML = """\
# Qualité
version = 1
confidence_level = 0.95
require_validated_evaluators = false
warn_on = ["MANUAL_REVIEW"]
exclude = ["007"]
cluster_by = '^(q\\d+)'
[metrics."m"]
better = "higher"
[[rules]]
id = "no-worse"
kind = "non_inferiority"
metric = "m"
margin = "5%"
[[rules]]
id = "floor"
metric = "m"
min = 0.8
min_support = 10
cases = "q"
"""
TEXTS = {"yaml": YAML, "toml": TOML}


def saved(text, suffix="yaml", encoding="utf-8"):
    path = Path(f"policy.{suffix}")
    path.write_bytes(text.encode(encoding))
    return path


def refusal(text, suffix="yaml"):
    with pytest.raises(OloproofError) as caught:
        compare(*changes(1, 1, 1), policy=saved(text, suffix))
    return str(caught.value)


@pytest.mark.parametrize("suffix", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_one_policy(suffix, encoding, newline):
    expected = load_policy(saved(YAML))
    found = load_policy(saved(TEXTS[suffix].replace("\n", newline), suffix, encoding))
    assert (dict(found), found.rules[0].margin) == (dict(expected), 0.05)


def test_ids_stay_as_they_were_typed():
    ids = ("007", "1.10", "no", "1e3", "2024-01-01", "12:30", "NA")
    assert load_policy(saved(f"exclude: [{', '.join(ids)}]")).exclude == ids


def test_anchors_and_merges_fill_in_rules():
    text = """
    rules:
      - &first {id: a, metric: &name m, min: 0.8}
      - &second {id: b, metric: *name, min: 0.7, min_support: 5}
      - {<<: *first, id: c}
      - {id: d, <<: [*first, *second]}
    """
    found = [(r.id, r.metric, r.min, r.min_support) for r in load_policy(saved(text)).rules]
    assert found[1:] == [("b", "m", 0.7, 5), ("c", "m", 0.8, 0), ("d", "m", 0.8, 5)]


@pytest.mark.parametrize(
    ("suffix", "right", "wrong", "line", "says"),
    [
        ("yaml", "confidence_level", "confidence", 3, "Did you mean 'confidence_level'?"),
        ("yaml", "0.95", "95", 3, "from 0 to 1"),
        ("yaml", "0.95", "0.05", 3, "from 0.5"),
        ("yaml", "version: 1", "version: 2", 2, "version"),
        ("yaml", "version: 1", "interval: gafke", 2, "Did you mean 'gaffke'?"),
        ("yaml", "version: 1", "exclude: []", 6, "'exclude' is repeated"),
        ("yaml", "[007]", "007", 6, "must be a list"),
        ("yaml", "better", "beter", 9, "Did you mean 'better'?"),
        ("yaml", "{better: higher}", "lower", 9, "must be a mapping"),
        ("yaml", "  m: {", "  mm: {", 9, "Did you mean 'm'?"),
        ("yaml", "id: no-worse", "id: ' '", 11, "blank"),
        ("yaml", "non_inferiority", "non-inferiority", 12, "Did you mean 'non_inferiority'?"),
        ("yaml", "kind", "kidn", 11, "Did you mean 'kind'?"),
        ("yaml", "metric: m\n", "metric: M\n", 13, "Did you mean 'm'?"),
        ("yaml", "margin", "margins", 14, "Did you mean 'margin'?"),
        ("yaml", " 5%", "", 14, "required"),
        ("yaml", "    margin", "\tmargin", 14, "not valid YAML"),
        ("yaml", "5%", "!!python/name:os.getcwd ''", 14, "no YAML tags"),
        ("yaml", "5%", "&loop [*loop]", 14, "alias"),
        ("yaml", "floor", "no-worse", 15, "'no-worse' is repeated"),
        ("toml", "warn_on", "warn", 5, "Did you mean 'warn_on'?"),
        ("toml", "better", "beter", 9, "Did you mean 'better'?"),
        ("toml", '"5%"', "5%", 14, "not valid TOML"),
        ("toml", "floor", "no-worse", 16, "'no-worse' is repeated"),
        ("toml", "min_support", "min", 19, "repeated"),
        ("toml", "min_support", "min_suport", 19, "Did you mean 'min_support'?"),
    ],
)
def test_a_slip_is_named_with_its_line(suffix, right, wrong, line, says):
    message = refusal(TEXTS[suffix].replace(right, wrong), suffix)
    assert message.startswith(f"policy.{suffix}, line {line}:")
    assert says in message


def aliases(levels, copies):
    lines = (f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * copies)}]" for n in range(1, levels))
    return "\n".join(["k0: &a0 x", *lines, f"block_on: *a{levels - 1}"])


@pytest.mark.parametrize(
    ("text", "suffix", "says"),
    [
        pytest.param("#" * 2**20 + "\n", "yaml", "1 MiB", id="large"),
        pytest.param("#" * 2**20 + "\n", "toml", "1 MiB", id="large"),
        pytest.param(aliases(12, 10), "yaml", "1 MiB", id="wide aliases"),
        pytest.param(aliases(1010, 1), "yaml", "nesting", id="deep aliases"),
        pytest.param("rules: " + "[" * 10**5, "yaml", "nesting", id="deep"),
        pytest.param("rules = " + "[" * 10**5, "toml", "nesting", id="deep"),
        pytest.param("version = " + "9" * 10**4, "toml", "limit", id="long number"),
        pytest.param("".join(f"k{n}:\n" for n in range(5000)), "yaml", "4,990 more", id="faults"),
        pytest.param(f"{YAML}---\n{YAML}", "yaml", "several", id="two documents"),
        pytest.param("", "yaml", "no rule", id="empty"),
        pytest.param("- a", "yaml", "mapping", id="list"),
    ],
)
def test_what_is_no_policy_or_past_a_limit_is_refused(text, suffix, says):
    assert says in refusal(text, suffix)


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("{0}", "yaml"),
        ("{0}: {0}", "yaml"),
        ("{0}: 1\n{0}: 2", "yaml"),
        ("interval: {0}", "yaml"),
        ("rules: [{{id: a, metric: m, kind: {0}}}]", "yaml"),
        ("rules: [{{id: a, metric: {0}, min: 0.5}}]", "yaml"),
        ("['{0}']\n['{0}']", "toml"),
        ("a = {{'{0}' = 1, '{0}' = 2}}", "toml"),
    ],
)
def test_a_file_of_content_given_as_the_policy_is_not_echoed(text, suffix):
    assert "patient" not in refusal(text.format("the patient asked about her results"), suffix)


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_damaged_policy_gives_a_verdict_or_a_plain_refusal(suffix):
    draw, runs, outcomes = random.Random(1), read_runs(*changes(2, 20, 8)), set()
    pieces = [*"[]{}:,=&*!|>'\"#%-.0\n\t\0 é", "", "1e999", "1e-320", "nan", "true", "~", "<<: "]
    pieces += [" and then the patient asked about her results "] * 3
    for _ in range(500):
        text = TEXTS[suffix]
        for _ in range(draw.randint(1, 2)):
            start = draw.randrange(len(text))
            piece = draw.choice([*pieces, *draw.sample(text.split(), 8)])
            text = text[:start] + piece + text[start + draw.choice([0, 1, 3, 8]) :]
        try:
            outcomes.add(compare(*runs, policy=saved(text, suffix)).gate.exit_code)
        except OloproofError as error:
            assert str(error).startswith(f"policy.{suffix}") and " raised " not in str(error)
            assert "patient" not in str(error)
            outcomes.add(2)
    assert {2, 3} <= outcomes
