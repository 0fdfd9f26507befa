"""The schemas agree with the product, as judged by an independent validator."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from oloproof_core import OloproofError
from oloproof_core.kit import load_policy
from oloproof_core.testing import installed

EXAMPLES = Path(__file__).parents[2] / "examples"


def validator(oloproof, of):
    schema = json.loads(oloproof("schema", of).out)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def rule(**options):
    return {"rules": [{"id": "r", "metric": "m", **options}]}


def test_the_examples_policies_are_valid(oloproof, site):
    policies = list(EXAMPLES.glob("*/*.yaml"))
    assert len(policies) >= 3
    with installed(EXAMPLES / "organisation-gates"):
        schema = validator(oloproof, "policy")
    for policy in policies:
        schema.validate(yaml.safe_load(policy.read_text("utf-8")))


@pytest.mark.parametrize(
    ("policy", "valid"),
    [
        (rule(kind="superiority"), True),
        (rule(kind="non_inferiority", margin="5%", cases="^a", basis="people"), True),
        (rule(kind="equivalence", margin=0.1), True),
        (rule(min=0.5), True),
        (rule(max_failures=0), True),
        (rule(kind="acme", size="large"), True),
        ({"metrics": {"m": {"better": "lower"}}, "warn_on": ["FAIL"], "interval": "t"}, True),
        (rule(), False),
        (rule(kind="absent"), False),
        (rule(kind="non_inferiority"), False),
        (rule(kind="non_inferiority", margin="wide"), False),
        (rule(kind="superiority", margin=0.1), False),
        (rule(kind="acme", size="huge"), False),
        (rule(kind="acme"), False),
        ({"interval": "absent"}, False),
        ({"block_on": ["PASS"]}, False),
        ({"metrics": {"m": {"beter": "lower"}}}, False),
        ({"rule": []}, False),
    ],
    ids=str,
)
def test_the_policy_schema_agrees_with_the_loader(oloproof, install_rule, policy, valid):
    install_rule("pass", "size: __import__('enum').StrEnum('Size', 'small large')")
    assert validator(oloproof, "policy").is_valid(policy) == valid
    if valid:
        load_policy(policy)
    else:
        with pytest.raises(OloproofError):
            load_policy(policy)


def test_real_reports_are_valid(oloproof, example):
    schema = validator(oloproof, "report")
    (example / "floor.yaml").write_text(json.dumps(rule(metric="faithfulness", min=0.5)))
    for line in (
        "scores import before.csv",
        "labels import before.simulated-people.csv --run before --by simulation",
        "evaluators validate faithfulness_passed --by simulation",
        "scores import before.csv --policy floor.yaml",
        "scores import before.csv after.csv",
        "scores import before.csv after.csv --policy release.yaml",
    ):
        result = oloproof(*line.split(), "--json")
        assert result.code != 2, result.err
        if line.startswith("scores"):
            schema.validate(report := json.loads(result.out))
    assert not schema.is_valid(report | {"gate": {"outcome": "BLOCK", "exit_code": 2}})
    assert not schema.is_valid(report | {"metrics": [{}]})
