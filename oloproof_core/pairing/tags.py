"""The tags of a comparison's cases, which group them."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices
from oloproof_core.errors import OloproofError, quote, suggest
from oloproof_core.interface import option
from oloproof_core.scores.run import Run
from oloproof_core.scores.scales import criterion_meant


class Tags:
    """Where both runs tag a case the baseline's value stands, so no change can move its cases."""

    def __init__(self, runs: Sequence[Run], positions: Sequence[Indices], size: int) -> None:
        self._values: dict[str, pl.Series] = {}
        for run, position in zip(runs, positions, strict=True):
            for name, own in run.tags.items():
                values = pl.repeat("", size, eager=True).scatter(position, own)
                earlier = self._values.get(name, values)
                self._values[name] = earlier.zip_with(earlier != "", values)
        self._members: dict[str, dict[str, Indices]] = {}

    def of(self, cases: Indices) -> dict[str, pl.Series]:
        """Each tag's values for these cases. A case without one has the empty text."""
        return {name: values.gather(cases) for name, values in self._values.items()}

    def groups(self, name: str, cases: Indices) -> dict[str, Indices]:
        """For each of the tag's values, its positions in `cases`. Untagged cases go under ''."""
        found = {value: _among(cases, members) for value, members in self._groups(name).items()}
        return {value: rows for value, rows in found.items() if len(rows)}

    def having(self, name: str, wanted: Collection[str], cases: Indices) -> Indices:
        """The positions in `cases` of those whose tag has one of these values."""
        groups = self._groups(name)
        for value in wanted:
            if value not in groups:
                hint = suggest(value, filter(None, groups))
                raise OloproofError(f"no case has {quote(value)} as its {quote(name)}. {hint}")
        return _among(cases, np.sort(np.concatenate([groups[value] for value in set(wanted)])))

    def _groups(self, name: str) -> dict[str, Indices]:
        if (known := criterion_meant(name, self._values)) is None:
            hint = f"{suggest(name, self._values)} " if self._values else ""
            raise OloproofError(
                f"the files have no tag {quote(name)}. {hint}A tag is a table's column, a key of "
                "an export's metadata, or a scores file's column tag_NAME. A stored run has only "
                f"those that it was imported with, as by {option('tags', 'KEY')}."
            )
        if known not in self._members:
            rows = self._values[known].rename("value").to_frame().with_row_index()
            members = rows.group_by("value").agg("index").sort("value")
            self._members[known] = {
                value: cases.to_numpy() for value, cases in zip(*members.get_columns(), strict=True)
            }
        return self._members[known]


def _among(cases: Indices, members: Indices) -> Indices:
    rows = np.searchsorted(cases, members.astype(cases.dtype)).clip(max=len(cases) - 1)
    return rows[cases[rows] == members] if len(cases) else cases
