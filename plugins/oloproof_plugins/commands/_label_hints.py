"""What a labeller must be told, with a sheet, in the terminal and on the web page alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from oloproof_core import kit

_HASHED_ID = re.compile(r"(.*/)?h[0-9a-f]{20}")


def label_hints(criterion: kit.Criterion, case_ids: Iterable[str]) -> Iterator[str]:
    # A label must mean what the judge's verdict does, even where that is a bad thing.
    if criterion.kind == "pass_fail" and criterion.better == "lower":
        yield f"Lower is better here: pass means that {criterion.name} is true of the answer."
    if any(map(_HASHED_ID.fullmatch, case_ids)):
        yield "Your tool does not know a hashed id: `oloproof scores locate EXPORT ID` finds it."
