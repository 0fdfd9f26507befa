"""Which way is better for a criterion, where that can be known."""

import re

from oloproof_core.errors import OloproofError
from oloproof_core.scores.run import Better, Criterion

_BAD = (
    r"toxic(ity)?|hallucinat\w+|bias(e[sd])?|err(or|ors|ored)?|(log)?loss(es)?|[wct]er|perplexity|"
    r"ppl|r?mse|map?e|nll|brier|ece|distance|regret|bits per|false (positive|negative|alarm)s?|"
    r"f[pn]r|noise sensitivity|harm(s|ful|fulness)?|unsafe|nsfw|malicious\w*|misuse|violat\w+|"
    r"leak\w*|pii|jailb\w+|injection|attack success|asr|profanity|offensive\w*|hate(ful)?|flagged|"
    r"refus\w+|fail(s|ed|ures?)?|incorrect\w*|wrong|mistakes?|defects?|contradict\w+|crash\w*|"
    r"timeouts?|latency|duration|cost"
)
_USUALLY_LOWER = rf"\b({_BAD})\b"
# `no_errors`, `error_handling` and `toxicity_passed` name something good.
_REVERSED = (
    rf"\b(no|not|non|never|without|avoid\w*)( ({_BAD}))+\b|.* passed$|"
    rf"\b(({_BAD}) )+(free|pass|passes|handling|detection|accuracy|resistance)\b"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def direction(criterion: Criterion) -> Better | None:
    """As stated. Otherwise higher, but None for a name that usually means lower is better."""
    if criterion.better:
        return criterion.better
    if criterion.kind in ("amount", "preference"):
        return "lower" if criterion.kind == "amount" else "higher"
    words = " ".join(_WORD.findall(criterion.name)).lower()
    if not re.search(_USUALLY_LOWER, words):
        return "higher"
    return None if re.search(_USUALLY_LOWER, re.sub(_REVERSED, "", words)) else "higher"


def required_direction(criterion: Criterion) -> Better:
    """The direction, or an error that shows the key to add."""
    if better := direction(criterion):
        return better
    key = criterion.name if criterion.name.isidentifier() else f"'{criterion.name}'"
    raise OloproofError(
        f"this rule must know which way is better for {key}, and nothing "
        f"says. Add `metrics: {{{key}: {{better: lower}}}}` to the policy, or `better: higher`."
    )
