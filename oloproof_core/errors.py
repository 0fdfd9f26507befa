"""The one error users see, and how their text may appear in it."""

import re
from collections.abc import Iterable, Sequence

FAULTS_LISTED = 10
_LONGEST_QUOTED = 128
# Alphabets that put spaces between words; in other scripts one "word" can be a whole question.
LETTERS = r"0-9A-Za-z_\u00c0-\u052f"
_COULD_BE_A_NAME = (
    rf"[{LETTERS}.:/@#=+,%\[\]()'-]{{1,64}}|[\w.:/#-]{{1,12}}|[\w.:-]{{1,10}} [\w.:-]{{1,10}}"
)


class OloproofError(Exception):
    """No verdict can be given. The message names the cause and the remedy, and holds no content."""


def quote(text: object, otherwise: str = "(not shown)") -> str:
    """Quote a cell or header for a message, unless it could be a prompt or an answer."""
    return f"'{text}'" if re.fullmatch(_COULD_BE_A_NAME, str(text)) else otherwise


def quote_name(name: str) -> str:
    """Quote a name that reports show anyway, such as a criterion's, whatever it looks like."""
    return f"'{printable(name[:_LONGEST_QUOTED])}{'...' * (len(name) > _LONGEST_QUOTED)}'"


def quote_value(text: object) -> str:
    """Quote a cell that should hold a number or a verdict, where a stray answer is likeliest."""
    return quote(text) if len(str(text)) <= 12 else "(not shown)"


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer a terminal or start a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or else a few of them."""
    from difflib import get_close_matches

    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{printable(nearest[0])}'?"
    if not choices:
        return "There are none."
    shown = ", ".join(map(printable, choices[:20]))
    return f"Choose from: {shown}{', ...' if len(choices) > 20 else '.'}"


def refusal(faults: Sequence[str], total: int | None = None) -> OloproofError:
    """One error that lists the first faults and counts the rest."""
    lines = list(faults[:FAULTS_LISTED])
    if (more := (total or len(faults)) - len(lines)) > 0:
        lines.append(f"... and {more:,} more.")
    return OloproofError("\n".join(lines))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in `1 case` and `1,200 cases`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
