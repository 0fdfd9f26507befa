"""Finds the judges' failures that promptfoo does not mark, by what a reply would have left.

A failed call is written as a 0 with the provider's error as its reason, in any words. Unlike an
opinion it has no tokens of a reply, and no copy of the grading prompt.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from oloproof_plugins.importers._promptfoo_outcomes import kind
from oloproof_plugins.importers._promptfoo_results import Marks, Outcome, Test

# For these types the judge words the reason, so the text cannot settle what happened.
_OPINIONS = re.compile(r".*rubric|.*factuality|g-eval|select-best|trajectory:goal-success")


def mark_unanswered(gradings: Iterable[tuple[Test, Outcome | None]]) -> bool:
    """Mark each 0 that lacks the signs of a reply, and say whether there was one.

    A judge of the user's own may never report tokens. A score above 0 without any shows that.
    """
    without_tokens: dict[tuple[str, bool], list[tuple[str, Outcome]]] = defaultdict(list)
    with_prompts: set[tuple[str, str]] = set()
    for test, grading in gradings:
        for outcome in _parts(grading):
            assertion, tokens = outcome.assertion, outcome.tokens_used
            if not (assertion and tokens):
                continue
            replied = tokens.completion or tokens.cached or (tokens.total and not tokens.prompt)
            if replied or not _OPINIONS.fullmatch(kind(assertion.type).base):
                continue
            judge = str(assertion.provider or test.options.provider)
            if outcome.metadata and outcome.metadata.grader_error:
                continue
            without_tokens[judge, kind(assertion.type).negated].append((assertion.type, outcome))
            if _has_prompt(outcome):
                with_prompts.add((judge, assertion.type))
    found = False
    for (judge, negated), outcomes in without_tokens.items():
        scores = {outcome.score for _, outcome in outcomes}
        # Some versions go on to invert the 0 of a `not-` assertion.
        of_failures = {0, 1} if negated else {0}
        all_failed = len(scores) == 1 and scores <= of_failures
        for name, outcome in outcomes:
            lacks_signs = not _has_prompt(outcome) and (all_failed or (judge, name) in with_prompts)
            if lacks_signs and outcome.score in of_failures:
                outcome.metadata, found = Marks(grader_error=True), True
    return found


def _has_prompt(outcome: Outcome) -> bool:
    return bool(outcome.metadata and outcome.metadata.rendered_grading_prompt)


def _parts(outcome: Outcome | None) -> Iterator[Outcome]:
    for part in (outcome and outcome.component_results) or ():
        if part is not None:
            yield part
            if part.component_results:
                yield from _parts(part)
