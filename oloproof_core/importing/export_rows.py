"""Turns the cases and scores of a tool's export into rows that hold ids and numbers only."""

import math
from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from oloproof_core._util.limits import MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.errors import counted
from oloproof_core.importing.export_cases import ExportCases, is_name
from oloproof_core.importing.export_criteria import (
    Declared,
    ExportCriteria,
    Instrument,
    criterion_name,
)
from oloproof_core.importing.export_extras import ExportExtras
from oloproof_core.importing.export_totals import How, Total
from oloproof_core.interface import option
from oloproof_core.scores.hashes import hashed_checks, hashed_id
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.source import Source

_TEXT = (str, type(None))


class ExportRows:
    """Collects an export's cases and scores, and applies the rules that all exports share.

    An importer's whole body can be:

        rows = ExportRows(source, options, tool="acme")
        for number, result in source.json_lines():
            case = rows.add_case(f"line {number}", name=result["id"], inputs=result["input"])
            rows.add_score(case, "Relevance", result["score"], judge=result["model"])
        return rows.imported()
    """

    is_name = staticmethod(is_name)

    def __init__(self, source: Source, options: ImportOptions, *, tool: str) -> None:
        self._source, self._options, self._tool = source, options, tool
        self._notes: dict[str, None] = {}
        self._selected: str | None = None
        self._cases = ExportCases(source, options.case_id)
        self._extras = ExportExtras(source, options)
        self._expecting_all: list[int] = []
        self._instruments: dict[tuple[object, ...], int] = {}
        self._row_cases, self._row_instruments = array("I"), array("I")
        self._row_values = array("d")
        self._row_rubrics: list[str | None] = []
        self._hashed_texts = cache(_hashed)  # Most cases share their texts with others.
        self._declined: list[tuple[int, str]] = []
        self._declared = Declared()

    def note(self, message: str) -> None:
        """Tell the user something, once. It must hold no content."""
        self._notes[message] = None

    def select(self, runs: Mapping[str, Collection[str]]) -> str:
        """The run that the user selects. `runs` maps a name to show to others it answers to."""
        wanted = self._options.select
        picked = [name for name, others in runs.items() if wanted is None or wanted in others]
        if wanted is not None and wanted in runs:
            picked = [wanted]
        if len(picked) != 1:
            problem = "it holds several runs" if wanted is None else "no single run matches"
            raise self._source.error(
                f"{problem}. Give {option('select')} one of: {', '.join(runs)}."
            )
        self._selected = wanted and picked[0]
        return picked[0]

    def add_case(
        self,
        place: str,
        *,
        name: object = None,
        inputs: object = None,
        fields: Mapping[str, object] | None = None,
        group: str | None = None,
        expects_all: bool = False,
        apart_by: Sequence[object] = (),
        cluster: object = None,
        tags: Mapping[str, object] | None = None,
    ) -> int:
        """Start one try at a case, and return the handle that its scores are added to.

        `place` says where it is in the file. Its id is the user's own `name`, or a hash of `inputs`
        if that may be a position or content, or is shared by different inputs. The user may pick
        from `fields` instead. `group` goes before the id. Tries that share an id are repeats.
        With `expects_all`, it is unscored on any of the file's criteria that it has no value for.

        `apart_by` lists JSON values in which two cases may differ though their inputs are alike,
        such as a description, a context or the assertions: steadiest first, and never anything
        that varies between tries. Each enters the id only of tries that still share one and differ
        in it, so other cases keep their ids. It is ignored if the user picks the field.

        Cases with the same `cluster`, any JSON value, are related and count as one piece of
        evidence. Give it where the export declares it. Unless it is a name, it is hashed.

        `tags` is the case's metadata, which may be in sections. Only the keys that the user asks
        for are read.
        """
        if len(self._row_values) > MAX_ROWS:
            raise self._source.error(TOO_MANY_ROWS)
        case = self._cases.add(place, name, inputs, fields, group, apart_by, cluster)
        if tags and self._options.tags:
            self._extras.add_tags(case, tags)
        if expects_all:
            self._expecting_all.append(case)
        return case

    def add_score(
        self,
        case: int,
        metric: str,
        value: object,
        *,
        judge: str | None = None,
        version: str | None = None,
        threshold: float | None = None,
        better: str | None = None,
        deterministic: bool = False,
        rubric: object = None,
        checks: object = None,
    ) -> None:
        """Add a number. Give None for an error; NaN and what is not a number are unscored too.

        `rubric` is what the judge was told to look for in this case, as any JSON value without the
        answer. Only its hash is kept, and two runs are not compared if a case's rubric changed.

        `checks` is what else the case had to meet, such as assertions or an expected answer. It
        does not imply a model. If a case's checks changed, this metric alone is not compared.
        """
        instrument = (metric, False, judge, version, threshold, better, deterministic)
        self._add(case, value, instrument, rubric, checks)

    def add_verdict(
        self,
        case: int,
        metric: str,
        passed: object,
        *,
        judge: str | None = None,
        version: str | None = None,
        threshold: float | None = None,
        better: str | None = None,
        deterministic: bool = False,
        rubric: object = None,
        checks: object = None,
    ) -> None:
        """Add a pass or fail, or None. A metric that also has any other value is a score.

        Name a score's verdict `f"{metric} passed"`, and give both the same judge and threshold.
        The score is then left out if its verdicts contradict its direction. Where no `better` is
        given and verdicts against a threshold show that lower is better, it is.
        """
        instrument = (metric, True, judge, version, threshold, better, deterministic)
        self._add(case, passed, instrument, rubric, checks)

    def add_amounts(self, case: int, amounts: Mapping[str, object]) -> None:
        """Offer this try's `latency` in seconds, `cost`, `tokens`, or other measures from 0 up.

        Only those that the user asks for are read. Give the app's and never the judge's, None for
        a 0 that means "not reported", and nothing for a try that crashed.
        """
        self._extras.add_amounts(case, amounts)

    def does_not_apply(self, case: int, metric: str) -> None:
        """Say, in place of a value, that the metric declined this try and nothing went wrong.

        A case that is declined in both runs is not counted. In one run only, it is missing.
        """
        self._declined.append((case, criterion_name(metric)))

    def leave_out(self, metric: str, why: str) -> None:
        """Import no value of this metric. The user is told why, and again by a rule on it.

        `why` follows `Left out NAME: `, ends with a full stop and holds no content.
        """
        self._declared.left_out.setdefault(criterion_name(metric), why)

    def state_scale(self, metric: str, low: float, high: float) -> None:
        """Give a score's lowest and highest possible value, where they are not 0 and 1.

        The user's own scale stands over it. A metric that is given two scales is left out.
        """
        scale = float(low), float(high)
        if not -math.inf < low < high < math.inf:
            self.leave_out(metric, "the scale that the file states is empty or has no end.")
        elif self._declared.scales.setdefault(criterion_name(metric), scale) != scale:
            self.leave_out(metric, "its cases have different scales. Give each scale its own name.")

    def state_total(
        self,
        metric: str,
        total: float | None,
        *,
        how: How = "mean",
        unscored: float | Mapping[int, float] | None = None,
        cases: Collection[int] | None = None,
        tolerance: float = 1e-6,
    ) -> None:
        """Give the tool's own total. The metric is left out unless its values reproduce it.

        `how` the tool computes it is the `"mean"` or `"sum"` over tries, or a function of the
        values by their tries' handles. A pass is 1. Unscored tries are skipped, unless the tool
        counts them as `unscored`: one number, or one for each handle. `cases` are the handles that
        it covers, if not all. `tolerance` allows for the tool's rounding. A metric may have several
        totals. None or NaN states none.
        """
        if total is not None and not math.isnan(total):
            stated = Total(total, how, unscored, cases, tolerance)
            self._declared.totals[criterion_name(metric)].append(stated)

    def imported(self) -> Imported:
        """The rows of every criterion that can be imported, and notes on the rest."""
        instruments = [Instrument._make(key) for key in self._instruments]
        self._explain_declined({criterion_name(each.metric) for each in instruments})
        criteria = ExportCriteria(instruments, self._declared, self._options.scales, self.note)
        rows = criteria.by_instrument()[np.asarray(self._row_instruments)].with_columns(
            case=np.asarray(self._row_cases),
            value=pl.Series(np.asarray(self._row_values), nan_to_null=True),
        )
        if any(self._row_rubrics):
            rows = rows.with_columns(rubric=pl.Series(self._row_rubrics, dtype=pl.String))
        kept = criteria.importable(rows)
        if self._options.select is not None and self._selected is None:
            self.note(f"{option('select')} has no effect: the file holds one run.")
        if kept.is_empty() and not self._options.amounts:
            why = self._notes or [f"Check that {self._tool} wrote it, and that its metrics ran."]
            raise self._source.error("\n".join(["it has no scores to import.", *why]))
        names = kept["criterion"].to_list()
        rows = self._with_expected(rows, names).join(kept, on="criterion", maintain_order="left")
        amounts = self._extras.amount_names
        renamed = {name: f"{name}_check" for name in amounts if name in names}
        for name, other in renamed.items():
            self.note(f"{name} is the amount, so the export's own {name} is called {other}.")
        if amounts:
            rows = rows.with_columns(pl.col("criterion").replace(renamed))
            measured = self._extras.amount_rows(len(self._cases.places))
            rows = pl.concat([rows, *measured], how="diagonal")
        by_code = {renamed.get(name, name) for name in criteria.deterministic.intersection(names)}
        cases, places = rows["case"], self._cases.places
        return Imported(
            rows=self._in_scores_columns(rows, by_code.union(amounts)),
            place=lambda index: places[cases[index]],
            tool=self._tool,
            name=self._selected,
            deterministic=by_code,
            notes=list(self._notes),
            left_out={name: why for name, why in criteria.left_out.items() if name not in amounts},
            unscaled=criteria.unscaled,
            totals={renamed.get(name, name): met for name, met in criteria.reproduced.items()},
            id_fields=self._cases.id_fields(),
        )

    def _add(
        self,
        case: int,
        value: object,
        instrument: tuple[object, ...],
        rubric: object,
        checks: object,
    ) -> None:
        if rubric is None and checks is None:
            self._row_rubrics.append(None)
        elif isinstance(rubric, _TEXT) and isinstance(checks, _TEXT):
            self._row_rubrics.append(self._hashed_texts(rubric, checks))
        else:
            self._row_rubrics.append(_hashed(rubric, checks))
        try:
            self._row_values.append(math.nan if value is None else value)  # type: ignore[arg-type]
        except (TypeError, OverflowError):
            self._row_values.append(math.nan)
            self._declared.not_numbers.add(criterion_name(str(instrument[0])))
        self._row_cases.append(case)
        self._row_instruments.append(
            self._instruments.setdefault(instrument, len(self._instruments))
        )

    def _explain_declined(self, with_values: set[str]) -> None:
        for name, count in Counter(name for _, name in self._declined).items():
            if name in with_values:
                self.note(f"{name} does not apply to {counted(count, 'result')}.")
            else:
                self.leave_out(name, "it applies to no case.")

    def _with_expected(self, rows: pl.DataFrame, criteria: list[str]) -> pl.DataFrame:
        if len(self._expecting_all) * len(criteria) > MAX_ROWS:
            raise self._source.error(TOO_MANY_ROWS)
        if not self._expecting_all:
            return rows
        declined = pl.DataFrame(
            self._declined, schema={"case": pl.UInt32, "criterion": pl.String}, orient="row"
        )
        absent = (
            pl.DataFrame({"case": self._expecting_all}, schema={"case": pl.UInt32})
            .join(pl.DataFrame({"criterion": criteria}), how="cross")
            .join(rows, on=["case", "criterion"], how="anti")
            .join(declined, on=["case", "criterion"], how="anti")
        )
        # Repeats are numbered in row order, which has to be the order of the tries.
        return pl.concat([rows, absent], how="diagonal").sort("case", maintain_order=True)

    def _in_scores_columns(self, rows: pl.DataFrame, deterministic: set[str]) -> pl.DataFrame:
        case_ids = pl.Series(self._cases.ids(self.note))
        is_score = pl.col("score_min").is_not_null()
        judged = ~pl.col("criterion").is_in(list(deterministic))
        optional = [rows["rubric"]] if "rubric" in rows else []
        if self._cases.clusters:
            clusters = list(map(self._cases.clusters.get, range(len(case_ids))))
            optional.append(pl.Series("cluster", clusters).gather(rows["case"]))
        optional += [tag.gather(rows["case"]) for tag in self._extras.tag_columns(len(case_ids))]
        rows = rows.select(
            case_ids.gather(rows["case"]).alias("case_id"),
            "criterion",
            pl.when(is_score).then("value").alias("score"),
            pl.when(~is_score).then(pl.col("value") == 1).alias("passed"),
            "score_min",
            "score_max",
            pl.when(judged)
            .then(pl.coalesce("judge", pl.lit(self._options.judge, pl.String)))
            .alias("judge"),
            "judge_version",
            "better",
            *optional,
        )
        if case_ids.n_unique() == len(case_ids):
            return rows
        repeat = pl.int_range(1, pl.len() + 1).over("case_id", "criterion")
        rows = rows.with_columns(repeat=repeat)
        return rows if rows["repeat"].max() != 1 else rows.drop("repeat")


def _hashed(rubric: object, checks: object) -> str:
    hashed = "" if rubric is None else hashed_id(rubric)
    return hashed if checks is None else hashed + hashed_checks(checks)
