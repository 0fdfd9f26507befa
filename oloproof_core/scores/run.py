"""A run: one system version's checked scores, in one canonical order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Indices, run_starts
from oloproof_core.scores.columns import PREFERENCES, TAG

Kind = Literal["score", "pass_fail", "amount", "preference"]
KIND_NAMES = {
    "pass_fail": "pass/fail",
    "score": "a score",
    "amount": "an amount",
    "preference": "a preference",
}
Better = Literal["higher", "lower"]


class Judge(NamedTuple):
    """The model that scored a row, and the version of its prompt. Either may be empty."""

    name: str
    version: str

    def __str__(self) -> str:
        return (self.name or "an unnamed judge") + (f" ({self.version})" if self.version else "")


@dataclass(frozen=True)
class Criterion:
    """One metric of a run: its kind, scale, direction and judges."""

    name: str
    kind: Kind
    low: float
    high: float
    better: Better | None = None
    """As stated; higher is better where nothing says."""
    judges: tuple[Judge, ...] = ()
    """From scored rows, so empty only when nothing was scored."""
    deterministic: bool = False

    @property
    def width(self) -> float:
        """The length of its scale."""
        return self.high - self.low

    @property
    def names_a_judge(self) -> bool:
        """Whether any row says which model scored it."""
        return any(judge.name for judge in self.judges)


class Rows(NamedTuple):
    """Parallel arrays. `case`, `repeat` and `judge` index the run's lists of those."""

    case: Indices
    repeat: Indices
    judge: Indices
    """-1 where unscored."""
    value: Floats
    """1 or 0 for a verdict; as `PREFERENCES` for a preference; NaN where unscored."""


@dataclass(frozen=True, eq=False)
class Run:
    """One system version's checked scores. `read_run` and `RunStore.get` make one."""

    id: str
    name: str
    criteria: Mapping[str, Criterion] = field(repr=False)
    spans: Mapping[str, range] = field(repr=False)
    """Each criterion's place in `rows`, within which rows are sorted by case and repeat."""
    rows: Rows = field(repr=False)
    case_ids: pl.Series = field(repr=False)
    """Sorted."""
    clusters: pl.Series = field(repr=False)
    """One for each case; empty where it has none."""
    repeats: tuple[str, ...] = field(repr=False)
    judges: tuple[Judge, ...] = field(repr=False)
    origin: str = ""
    """What messages call it: its file, or its name in a store."""
    tool: str | None = None
    selected: str | None = None
    """Which of its file's runs it is, where the file names them."""
    notes: tuple[str, ...] = ()
    is_export: bool = False
    """Whether its file could say which criteria code scored. A plain scores file cannot."""
    rubrics: pl.Series | None = field(default=None, repr=False)
    """A hash of each row's rubric, empty where it has none. It is no part of the id."""
    tags: Mapping[str, pl.Series] = field(default_factory=dict, repr=False)
    """For each tag, one value for each case; empty where it has none. No part of the id."""
    left_out: Mapping[str, str] = field(default_factory=dict, repr=False)
    unscaled: tuple[str, ...] = field(default=(), repr=False)
    totals: Mapping[str, bool] = field(default_factory=dict, repr=False)
    id_fields: Mapping[str, frozenset[str]] = field(default_factory=dict, repr=False)
    layout: Mapping[str, str] = field(default_factory=dict, repr=False)
    """These five are as in `Imported`. A store keeps only `left_out` and `unscaled`."""

    def rows_of(self, criterion: str) -> Rows:
        """One criterion's rows, as arrays."""
        span = slice(self.spans[criterion].start, self.spans[criterion].stop)
        case, repeat, judge, value = self.rows
        return Rows(case[span], repeat[span], judge[span], value[span])

    def cases_of(self, criterion: str) -> Indices:
        """The positions in `case_ids` of the cases that have this criterion."""
        cases = self.rows_of(criterion).case
        return cases[run_starts(cases)]

    def to_frame(self) -> pl.DataFrame:
        """The rows in the columns of a scores file."""
        criteria = self.criteria.values()
        about = pl.DataFrame(
            [(c.name, c.kind, c.low, c.high, c.better) for c in criteria],
            schema={
                "criterion": pl.String,
                "kind": pl.String,
                "score_min": pl.Float64,
                "score_max": pl.Float64,
                "better": pl.String,
            },
            orient="row",
        )[np.repeat(np.arange(len(criteria)), [len(span) for span in self.spans.values()])]
        judges = pl.DataFrame(
            [*self.judges, ("", "")], schema=["judge", "judge_version"], orient="row"
        )[self.rows.judge]
        value, kind = pl.Series(self.rows.value).fill_nan(None), pl.col("kind")
        is_score = kind.is_in(["score", "amount"])
        when_used: dict[str, pl.Series | pl.Expr] = {}
        if self.rubrics is not None:
            when_used["rubric"] = self.rubrics
        if any(c.kind == "preference" for c in criteria):
            words = {number: word for word, number in PREFERENCES.items()}
            chosen = value.replace_strict(words, default=None)
            when_used["preferred"] = pl.when(kind == "preference").then(chosen)
        for name, values in self.tags.items():
            when_used[TAG + name] = values.gather(self.rows.case)
        return about.select(
            case_id=self.case_ids.gather(self.rows.case),
            criterion="criterion",
            score=pl.when(is_score).then(value),
            passed=pl.when(kind == "pass_fail").then(value == 1),
            score_min=pl.when(is_score).then("score_min"),
            score_max=pl.when(is_score).then("score_max"),
            judge=judges["judge"],
            judge_version=judges["judge_version"],
            repeat=pl.Series(self.repeats).gather(self.rows.repeat),
            cluster=self.clusters.gather(self.rows.case),
            better="better",
            **when_used,
        ).with_columns(pl.col(pl.String).replace("", None))
