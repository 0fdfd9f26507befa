"""Latency, cost and tokens, from the figures that tools and their users record."""

import re
from collections.abc import Mapping

_AMOUNT = re.compile(
    r"(^|[\W_])(latency|duration|elapsed|time|seconds|ms|cost|usd|tokens|token.count)($|[\W_])",
    re.IGNORECASE,
)


def names_an_amount(name: str) -> bool:
    """Whether this is a name for time, cost or tokens, which are no scores however small."""
    return _AMOUNT.search(name) is not None


def reported(*parts: object) -> float | None:
    """The sum of a cost's or a token count's parts. Tools write 0 for one that nobody reported."""
    return sum(part for part in parts if _is_figure(part)) or None  # type: ignore[misc]


def seconds(milliseconds: object) -> float | None:
    """A time in seconds."""
    return milliseconds / 1000 if _is_figure(milliseconds) else None  # type: ignore[operator]


def by_usual_names(figures: Mapping[str, object]) -> dict[str, object]:
    """The user's own figures, and latency, cost and tokens where their names make that plain."""
    get = figures.get
    usual = {
        "latency": get("latency_seconds", get("latency_s", seconds(get("latency_ms")))),
        "cost": reported(get("total_cost", get("cost_usd"))),
        "tokens": reported(get("total_tokens"))
        or reported(get("input_tokens"), get("output_tokens"))
        or reported(get("prompt_tokens"), get("completion_tokens")),
    }
    return usual | {name: figure for name, figure in figures.items() if figure is not None}


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 1e100
