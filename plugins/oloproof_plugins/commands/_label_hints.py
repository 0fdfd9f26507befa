"""What a labeller must be told, with a sheet, in the terminal and on the web page alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oloproof_core import kit


def label_hints(criterion: kit.Criterion, case_ids: Iterable[str]) -> Iterator[str]:
    """Sentences about what a label means and how to find a case."""
    # A label must mean what the judge's verdict does, even where that is a bad thing.
    if criterion.kind == "pass_fail" and kit.direction(criterion) != "higher":
        lower = "is" if criterion.better else "may be"
        yield f"Lower {lower} better here: pass means that {criterion.name} is true of the answer."
    if criterion.kind == "preference":
        yield "Choose the better of the two answers: candidate, baseline or tie."
    if any(map(kit.is_hashed_id, case_ids)):
        yield "Your tool does not know a hashed id: `oloproof scores locate EXPORT ID` finds it."
