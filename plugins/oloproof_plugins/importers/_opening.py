"""What the opening of a JSON file shows, to recognise a tool by."""

from typing import Any

from oloproof_core import Source


def opening_object(source: Source) -> dict[str, Any]:
    """The first object, as far as the opening shows it; empty for a plain scores file."""
    if not source.opening.startswith("{"):
        return {}
    from pydantic_core import from_json

    # The parser refuses half a surrogate pair, which tools write when they cut text short.
    text = source.opening.replace("\\ud", "\\u0").replace("\\uD", "\\u0")
    while True:
        try:
            opening: dict[str, Any] = from_json(text, allow_partial="trailing-strings")
        except ValueError:
            # What precedes the damage still tells the format, whose reader then names the fault.
            text = text[: len(text) * 3 // 4] or "{"
        else:
            return {} if "criterion" in opening else opening


def opening_keys(source: Source) -> set[str]:
    """The keys of `opening_object`."""
    return set(opening_object(source))
