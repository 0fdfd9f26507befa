"""Finds what identifies a case in the ids that pytest gives a test's parameters."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence

_ESCAPE = re.compile(r"\\{1,2}(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_REPEAT = re.compile(r"(?:(.*)-)?([1-9]\d{0,5})-([1-9]\d{0,5})", re.DOTALL)
# The argument's name and a position. One letter, as in q0, is more often a person's own id.
_POSITION = re.compile(r"(?!id\d)([A-Za-z_]\w*[A-Za-z])(0|[1-9]\d*)")


def unescaped(text: str) -> str:
    """The id as its author wrote it. pytest escapes what is not ASCII, and sometimes twice."""
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    code = int(escape[escape.lastindex or 0], 16)
    return chr(code) if code <= sys.maxunicode and not 0xD800 <= code < 0xE000 else escape[0]


def without_repeats(ids: Sequence[str]) -> list[tuple[str, int]]:
    """Each id of one test, less what pytest-repeat adds, with the number of its repeat."""
    # One id without the suffix settles it, and is usually the first.
    found = list(filter(None, map(_REPEAT.fullmatch, ids))) if _REPEAT.fullmatch(ids[0]) else []
    if len(found) == len(ids) and len({match[3] for match in found}) == 1:
        numbers = defaultdict(set)
        for match in found:
            numbers[match[1]].add(int(match[2]))
        total = int(found[0][3])
        if total > 1 and max(map(max, numbers.values())) <= total in map(len, numbers.values()):
            return [(match[1] or "", int(match[2])) for match in found]
    return [(each, 1) for each in ids]


def without_positions(ids: Sequence[str]) -> list[str] | None:
    """Each id of one test, less parts such as `case0`. None if only those tell its cases apart."""
    parts = "-".join(ids).split("-")
    firsts = filter(None, [_POSITION.fullmatch(part) for part in parts if part.endswith("0")])
    counted = {match[1] for match in firsts if match[2] == "0"}
    if not counted:
        return list(ids)
    dropped = {m[0] for m in map(_POSITION.fullmatch, parts) if m and m[1] in counted}
    rest = ["-".join(part for part in each.split("-") if part not in dropped) for each in ids]
    return rest if all(rest) and len(set(rest)) == len(set(ids)) else None
