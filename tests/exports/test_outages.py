"""A failed call to a judge is unscored, whatever its error says."""

import pytest

from exports import test_deepeval as deepeval
from exports import test_inspect as inspect
from exports import test_mlflow as mlflow
from exports.support import read, save, save_lines, values
from exports.test_promptfoo import outcome, row

NO_TOKENS = {"total": 0, "prompt": 0, "completion": 0, "cached": 0}
REPLY = {"total": 9, "prompt": 5, "completion": 4}
PROMPT = {"metadata": {"renderedGradingPrompt": "Grade it"}}


def graded(score, tokens, type="factuality", **more):
    return outcome(type, score, {"reason": "Kaputt", "tokensUsed": tokens} | more, metric="m")


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ([graded(0, NO_TOKENS)] * 2, [None, None]),
        ([graded(0, NO_TOKENS), graded(0, REPLY), graded(1, REPLY)], [None, 0, 1]),
        ([graded(0, {"total": 5, "prompt": 5}), graded(0, {"total": 9, "cached": 9})], [None, 0]),
        ([graded(1, NO_TOKENS, "not-factuality"), graded(1, REPLY, "not-factuality")], [None, 1]),
        # A judge that never reports tokens.
        ([graded(0, NO_TOKENS), graded(1, NO_TOKENS)], [0, 1]),
        ([graded(0, NO_TOKENS, "llm-rubric", **PROMPT)], [0]),
        (
            [graded(0, NO_TOKENS, "llm-rubric"), graded(1, NO_TOKENS, "llm-rubric", **PROMPT)],
            [None, 1],
        ),
    ],
)
def test_promptfoo_needs_a_sign_of_a_reply(tmp_path, outcomes, expected):
    run = read(save_lines(tmp_path, [row(f"c{n}", each) for n, each in enumerate(outcomes)]))
    for criterion in ("m", "test_passed"):
        assert [value for (value,) in values(run, criterion).values()] == expected


ERRORS = [
    "Quota exceeded: HTTP 429 Too Many Requests (code: insufficient_quota). Check your billing.",
    "Rate limit exceeded. Please retry later.",
    "API call error, status 529, type overloaded_error",
    "Bedrock access denied: no permission",
    "Response was blocked with finish reason: SAFETY",
    "Azure API base URL must be set.",
    "Google project ID is required for Vertex AI.",
    "litellm.RateLimitError: slow down",
    "An error occurred (ThrottlingException) when calling the Converse operation",
    "Judge call failed: Error code: 429",
    "Could not grade the answer: Connection error.",
]
OPINIONS = [
    "The answer says access denied.",
    "Rate limit handling is missing from the answer",
    "Failed to mention the refund: it is the point of the question",
    "Quota exceeded is not what the customer asked about",
]


def _inspect(folder, reason):
    sample = inspect.sample("a") | {"scores": {"m": {"value": 0, "explanation": reason}}}
    header = inspect.header(scorers=[{"name": "m", "options": {"model": "judge"}}])
    return save(folder, header | {"samples": [sample]})


EXPORTS = {
    "promptfoo": lambda folder, reason: save_lines(
        folder, [row("a", outcome("factuality", 0, {"reason": reason}, metric="m"))]
    ),
    "deepeval": lambda folder, reason: save(
        folder, {"testCases": [deepeval.case("a", deepeval.metric("m", 0, reason=reason))]}
    ),
    "inspect": _inspect,
    "mlflow chunks": lambda folder, reason: save_lines(
        folder,
        [mlflow.trace("a", mlflow.feedback(0, "m"), mlflow.feedback(0, "m", rationale=reason))],
    ),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_where_only_the_reason_tells(tmp_path, tool):
    for reason in ERRORS + OPINIONS:
        found = values(read(EXPORTS[tool](tmp_path, reason)), "m")
        assert found == {"a": [None if reason in ERRORS else 0]}, reason
