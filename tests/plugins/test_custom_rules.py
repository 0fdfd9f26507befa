"""What the core does around any rule, however little the rule does itself."""

import pytest

from oloproof_core import OloproofError, compare

ON_THE_BOUND = "return (Ruling.passed if evidence.interval().lower > 0 else Ruling.undecided)('so')"
GAIN = [True] * 100


def decide(candidate, *, validated=False, interval="gaffke", **options):
    before, after = (
        [{"case_id": f"c{n}", "criterion": "m", "passed": p} for n, p in enumerate(verdicts)]
        for verdicts in ([True, False] * 50, candidate)
    )
    rules = [
        {"id": "mine", "kind": "acme", "metric": "m", **options},
        {"id": "other", "metric": "m", "max_failures": 0},
    ]
    policy = {"require_validated_evaluators": validated, "interval": interval, "rules": rules}
    return compare(before, after, policy=policy, judges=None).decisions[0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "always"),
        ({"validated": True}, "evaluator_not_validated"),
        ({"interval": "t"}, "approximate_method_not_allowed"),
        ({"min_support": 100}, "insufficient_support"),
        ({"max_missing_fraction": 0}, "missingness_exceeds_policy"),
    ],
)
def test_a_rule_that_always_passes_is_overruled(install_rule, options, reason):
    install_rule("evidence.interval(); return Ruling.passed('always')")
    decision = decide([*GAIN[1:], None], **options)
    assert (decision.reason, decision.blocks) == (reason, bool(options))


def test_a_rule_may_have_an_option_called_examples(install_rule):
    install_rule("return Ruling.passed('listed', *self.examples)", "examples: list[str]")
    assert decide(GAIN, examples=["c1"]).explanation == "c1"
    with pytest.raises(OloproofError, match="examples: this key is required"):
        decide(GAIN)
    with pytest.raises(OloproofError, match="A rule for it"):
        decide(GAIN, examples=["c1"], quantile=0.5)


def test_an_unvalidated_judge_does_not_hide_a_custom_failure(install_rule):
    install_rule("return Ruling.failed('never')")
    decision = decide(GAIN, validated=True)
    assert (decision.reason, decision.blocks) == ("evaluator_not_validated", True)
    assert "would FAIL" in decision.explanation


@pytest.mark.parametrize("part", ["evidence", "evidence.slice('c')", "evidence.split('(c)')['c']"])
@pytest.mark.parametrize("unscored", [[None] * 50, []], ids=["null", "absent"])
def test_missing_cases_are_at_their_worst_in_every_interval(install_rule, part, unscored):
    install_rule(ON_THE_BOUND.replace("evidence", part))
    assert decide(GAIN).state == "PASS"
    assert decide(GAIN[:50] + unscored).state == "INSUFFICIENT_EVIDENCE"


def test_a_rule_that_reads_only_the_estimate_cannot_pass_by_losing_cases(install_rule):
    install_rule(ON_THE_BOUND.replace("lower", "estimate"))
    assert decide(GAIN).state == "PASS"
    assert decide(GAIN[:10] + [None] * 90).reason == "missing_cases_change_outcome"
