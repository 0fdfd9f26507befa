"""Which way is better for a criterion, where that can be known."""

import re

from oloproof_core.errors import OloproofError
from oloproof_core.scores.run import Better, Criterion

_USUALLY_LOWER = re.compile(
    r"toxic(ity)?|hallucinat\w+|bias(e[sd])?|err(or|ors|ored)?|loss(es)?|[wct]er|perplexity|ppl|"
    r"r?mse|map?e|nll|brier|ece|distance|regret|harm(s|ful|fulness)?|unsafe|malicious\w*|misuse|"
    r"violat\w+|leak\w*|pii|jailb\w+|profanity|offensive\w*|hate(ful)?|flagged|refus\w+|"
    r"fail(s|ed|ures?)?|incorrect\w*|wrong|contradict\w+|crash\w*|timeouts?|latency|duration|cost"
)
# `toxicity_passed`, `no_errors` and `error_handling` name something good.
_REVERSES = re.compile(r"pass(ed|es)?|no|not|non|never|free|without|avoid\w*|handling|accuracy|f1")
_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")


def direction(criterion: Criterion) -> Better | None:
    """As stated. Otherwise higher, but None for a name that usually means lower is better."""
    if criterion.better:
        return criterion.better
    if criterion.kind in ("amount", "preference"):
        return "lower" if criterion.kind == "amount" else "higher"
    words = [word.lower() for word in _WORD.findall(criterion.name)]
    doubtful = any(map(_USUALLY_LOWER.fullmatch, words)) and not any(
        map(_REVERSES.fullmatch, words)
    )
    return None if doubtful else "higher"


def required_direction(criterion: Criterion) -> Better:
    """The direction, or an error that shows the key to add."""
    if better := direction(criterion):
        return better
    key = criterion.name if criterion.name.isidentifier() else f"'{criterion.name}'"
    raise OloproofError(
        f"this rule must know which way is better for {key}, and nothing "
        f"says. Add `metrics: {{{key}: {{better: lower}}}}` to the policy, or `better: higher`."
    )
