"""What an importer is given and returns."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl


@dataclass(frozen=True)
class ImportOptions:
    """The user's choices for a tool's export. A scores file states all of this itself."""

    case_id: str | None = None
    """`--case-id`: the field that identifies a case."""
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """`--scale`: criteria whose scale is not 0 to 1."""
    judge: str | None = None
    """`--judge`: the judge, where the export names none."""
    select: str | None = None
    """`--select`: which run to read from a file that holds several."""


def _numbered(index: int) -> str:
    return f"row {index + 1}"


@dataclass(frozen=True)
class Imported:
    rows: Iterable[Mapping[str, object]] | pl.DataFrame
    """In the columns of a scores file. For `rubric`, give `hashed_id` of the rubric's text."""
    place: Callable[[int], str] = _numbered
    """Where in the file the row at this index came from, such as `testCases[3]`."""
    tool: str | None = None
    name: str | None = None
    """The run's name, where the file's own name would not do."""
    deterministic: Collection[str] = ()
    """Criteria scored by code, which need no validation against people."""
    notes: Sequence[str] = ()
    """Shown to the user: what was left out, and how to bring it in."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The note on each criterion that was left out, which a rule on it repeats in its error."""
    totals: Mapping[str, bool] = field(default_factory=dict)
    """For each criterion whose total the tool states, whether the rows reproduce it."""
    id_fields: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """Hashes of some values of each field that could be the id, to advise if no case pairs."""
