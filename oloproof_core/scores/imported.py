"""What an importer is given and returns."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import polars as pl

from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.interface import option

FreeText = Literal["hash", "keep"]


@dataclass(frozen=True)
class ImportOptions:
    """The user's choices on how to read a file. One that no input can use is refused."""

    case_id: str | None = None
    """The export's field that identifies a case."""
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest score of criteria for which the file does not state them."""
    judge: str | None = None
    """The judge, where the export names none."""
    select: str | None = None
    """Which run to read from a file that holds several."""
    free_text: FreeText | None = None
    """What to do with an id or judge version that reads as a sentence. The core applies it."""
    metrics: Sequence[str] = ()
    """The columns of a table that hold criteria, where not all that look like one do."""
    amounts: Sequence[str] = ()
    """Columns that hold an amount. From a tool's export: `latency`, `cost` or `tokens`."""
    tags: Sequence[str] = ()
    """Columns, or keys of an export's metadata, that group the cases."""
    system: str | None = None
    """The column that names the system, in a file that holds several. `select` picks one."""
    repeat: str | None = None
    """The column that tells apart several tries at one case."""
    cluster: str | None = None
    """The column whose value related cases share."""
    sheet: str | None = None
    """The workbook's sheet, where several hold data."""

    def __post_init__(self) -> None:
        if self.free_text not in (None, *get_args(FreeText)):
            raise OloproofError(f"{option('free_text')} takes hash or keep.")
        for name in ("metrics", "amounts", "tags"):
            keys = getattr(self, name)
            keys = [keys] if isinstance(keys, str) else keys
            object.__setattr__(self, name, tuple(dict.fromkeys(keys)))
        for name, given in vars(self).items():
            if "" in (given if isinstance(given, tuple) else [given]):
                raise OloproofError(f"{option(name)} is empty. Is a variable unset?")
        for name, (low, high) in self.scales.items():
            if not -math.inf < low < high < math.inf:
                raise OloproofError(
                    f"{option('scales')} needs two finite numbers for {quote_name(name)}, "
                    "LOW below HIGH."
                )


def scales_from(given: Iterable[tuple[str, float, float]]) -> dict[str, tuple[float, float]]:
    """`ImportOptions.scales` from a list of criterion, low and high, in which names may repeat."""
    scales: dict[str, tuple[float, float]] = {}
    for name, low, high in given:
        if scales.setdefault(name, (low, high)) != (low, high):
            raise OloproofError(
                f"{option('scales')} gives {quote_name(name)} two scales. Keep one."
            )
    return scales


def _numbered(index: int) -> str:
    """A row's place, counted from 1."""
    return f"row {index + 1}"


@dataclass(frozen=True)
class Imported:
    """What an importer returns: the rows, and what it knows about them."""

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
    unscaled: Collection[str] = ()
    """Of those, the ones that lack only a scale. A rule on `"*"` will not pass over them."""
    totals: Mapping[str, bool] = field(default_factory=dict)
    """For each criterion whose total the tool states, whether the rows reproduce it."""
    id_fields: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """Hashes of some values of each field that could be the id, to advise if no case pairs."""
    layout: Mapping[str, str] = field(default_factory=dict)
    """For each option that the importer followed or guessed, what it read. Keyed as the options."""
    systems: pl.Series | None = None
    """The system of each row, if there may be several. The core then applies `select`."""
