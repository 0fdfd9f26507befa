"""Every case's two values, kept with a report until someone asks for them."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import polars as pl

from oloproof_core.gate.context import Context
from oloproof_core.pairing.tags import Tags
from oloproof_core.stats.statistic import Mean
from oloproof_core.stats.tries import Sample


class Changes(NamedTuple):
    """The samples that a report describes."""

    samples: Mapping[str, Sample]
    case_ids: pl.Series
    tags: Tags

    @classmethod
    def of(cls, contexts: Mapping[str, Context]) -> Self:
        """From the context that describes each criterion."""
        pairing = next(iter(contexts.values())).pairing
        samples = {name: context.paired[name].sample for name, context in contexts.items()}
        return cls(samples, pairing.case_ids, pairing.tags)

    def frame(self) -> pl.DataFrame:
        """A value is the mean of the case's scored tries, and null if there are none."""
        return pl.concat(self._rows(name, sample) for name, sample in self.samples.items())

    def _rows(self, criterion: str, sample: Sample) -> pl.DataFrame:
        sides = [pl.Series(Mean(sample).case_values(s), nan_to_null=True) for s in sample.sides]
        tags = self.tags.of(sample.cases)
        return pl.select(
            case_id=self.case_ids.gather(sample.cases),
            criterion=pl.lit(criterion),
            baseline=sides[0] if sample.baseline else pl.lit(None, pl.Float64),
            candidate=sides[-1],
        ).with_columns(
            change=pl.col("candidate") - pl.col("baseline"),
            **{f"tag_{name}": values.replace("", None) for name, values in tags.items()},
        )
