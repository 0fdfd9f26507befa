"""A first policy, made of the built-in rules, under which an unchanged system passes."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import yaml

from oloproof_core import ImportOptions, OloproofError, Report, Run, compare, printable
from oloproof_core.kit import Criterion, Policy, counted, unscaled_scores
from oloproof_plugins.rules import _noise

_ALPHA = 0.05
_WIDEST_USEFUL = 0.05
_MOST_EXCLUDED = 0.2
# A margin must hold even though a judge that errs shrinks every change by about this factor.
_DULL_JUDGE = 0.7


def suggest_policy(
    baseline: Run, candidate: Run | None = None, *, options: ImportOptions | None = None
) -> str:
    """The text of a commented YAML policy that suits these runs. The judge check stays on.

    The `options` that the runs were read with go into it, so that a gate reads its files alike.
    """
    return _Draft([baseline, candidate] if candidate else [baseline]).text(
        options or ImportOptions()
    )


class _Draft:
    """Settings and rules with their comments, in the order of the file."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.described = {m.criterion: m for m in compare(*runs, judges=None).metrics}
        self.criteria = [runs[-1].criteria[name] for name in self.described]
        self.means = [c for c in self.criteria if c.kind in ("pass_fail", "score")]
        self.settings: dict[str, Any] = {}
        self.lines: list[str] = []
        self.ids: list[str] = []

    def text(self, options: ImportOptions) -> str:
        tries = max(metric.tries[-1] for metric in self.described.values())
        cases = counted(len(self.runs[0].case_ids), "case")
        self._comment(
            f"Suggested for {cases}, with {_tries(tries)} of each in the candidate. An unchanged "
            "system passes, apart from a rare false alarm. Tighten what matters to you."
        )
        self._set("version", 1)
        self._reading(options)
        self._choose_settings()
        testable, every = self._testable()
        self._judges()
        self.lines += ["", "rules:"]
        self._no_regression(testable, every)
        for criterion in self.criteria:
            if criterion.name != "*":
                self._rules_for(criterion, testable=criterion.name in testable)
        if not self.ids:
            raise OloproofError(
                f"{self.runs[0].origin}: with {cases} and {_tries(tries)} of each, no rule could "
                "tell a drop from noise. Add cases, or run each more often."
            )
        self._remarks()
        return "\n".join(self.lines).replace("rules:\n\n", "rules:\n") + "\n"

    def _reading(self, options: ImportOptions) -> None:
        given = {key: value for key, value in vars(options).items() if value and key != "select"}
        if read := Policy.model_validate({"read": given}).read.model_dump(
            mode="json", exclude_defaults=True
        ):
            self.lines += ["", "# How these files were read."]
            self.lines += yaml.safe_dump({"read": read}, default_flow_style=None).splitlines()

    def _choose_settings(self) -> None:
        self._set(
            "new_cases", "leave_out", "A case that the baseline lacks is named, not compared."
        )
        shared = [c.name for c in self.criteria if c.kind != "preference"]
        tables = [_noise.cases_of(self.runs[0], name) for name in shared]
        if any(cases["given"].n_unique() > 1 for cases in tables):
            why = (
                "The baseline has more tries of some cases. Remove this if that is not on purpose."
            )
            self._set("tries_per_case", "as_given", why)
        metrics: dict[str, dict[str, object]] = {}
        reasons = []
        for name, cases in zip(shared, tables, strict=True):
            gaps = cases.filter(pl.col("scored") == 0)["case"]
            if 0 < len(gaps) <= _MOST_EXCLUDED * len(cases):
                metrics[name] = {"exclude": sorted(gaps)}
        if metrics:
            reasons.append(
                "`exclude` names cases that the baseline has no value for, which would count "
                "against every candidate. Score them, and remove it."
            )
        if unsure := [name for name, metric in self.described.items() if metric.better is None]:
            reasons.append(
                "CHECK THIS: only the name says that lower is better. If not, write `higher`."
            )
            metrics |= {name: {"better": "lower", **metrics.get(name, {})} for name in unsure}
        if metrics:
            self._set("metrics", metrics, " ".join(reasons))

    def _testable(self) -> tuple[list[str], bool]:
        """The criteria on which `no_regression` could fail, and whether that is all of them."""
        names = [criterion.name for criterion in self.means]
        if not names:
            return [], False
        level = round(1 - _ALPHA / len(names), 6)
        rules = [{"id": str(n), "kind": "no_regression", "metric": m} for n, m in enumerate(names)]
        decisions = self._tried(self.runs, rules, confidence_level=level).decisions
        able = [d.metric for d in decisions if d.reason != "too_few_cases_to_fail"]
        kinds = [criterion.kind for criterion in self.runs[0].criteria.values()]
        every = len(able) == kinds.count("pass_fail") + kinds.count("score")
        every = every and not unscaled_scores(self.runs[0])
        if len(able) > 1 and not every:
            why = "Raised, so that the rules below together raise no more false alarms than one."
            self._set("confidence_level", round(1 - _ALPHA / len(able), 6), why)
        return able, every

    def _judges(self) -> None:
        judged = [c for c in self.criteria if c.kind != "amount" and not c.deterministic]
        if judged:
            self.lines.append("")
            self._comment("Nothing passes until its judge is validated. The report shows how.")
        if unnamed := [c.name for c in judged if not c.names_a_judge]:
            self._comment("If code alone scores a criterion, declare that under `metrics`:")
            self.lines += [f"#   {_quoted(name)}: {{deterministic: true}}" for name in unnamed]

    def _no_regression(self, names: Sequence[str], every: bool) -> None:
        why = "Fails if these cases did worse than run-to-run noise explains. More tries see more."
        for name in ["*"] if every else names:
            self._rule(name, "no-drop", "kind: no_regression", why)

    def _rules_for(self, criterion: Criterion, *, testable: bool) -> None:
        name, dull = criterion.name, 1 if criterion.deterministic else _DULL_JUDGE
        if criterion.kind == "amount":
            margin = max(_noise.amount_margin(self._sides(name, logs=True)), 0.1)
            why = "The typical case, and the total, may get this much worse."
            self._margin(criterion, margin, why, usable=margin < 0.95)
        elif criterion.kind == "preference":
            margin = _noise.preference_margin(self._sides(name)[-1]) / dull
            why = (
                "Losses may outnumber wins by this share of cases. More cases allow a smaller one."
            )
            self._margin(criterion, margin, why, usable=margin < 0.95)
        else:
            sides = self._sides(name)
            self._regressions(criterion, sides[0], testable=testable)
            margin = _noise.mean_margin(sides, criterion.width) / dull
            if margin <= _WIDEST_USEFUL * criterion.width and self._is_whole(sides[0]):
                why = "There are enough cases to prove that any loss is smaller than this."
                self._margin(criterion, max(margin, criterion.width / 100), why, usable=True)

    def _regressions(self, criterion: Criterion, cases: pl.DataFrame, *, testable: bool) -> None:
        metric = self.described[criterion.name]
        limit = _noise.regression_limit(cases, metric.tries, verdicts=criterion.kind == "pass_fail")
        lower = metric.better != "higher"
        can_break = cases["high"] < criterion.high if lower else cases["low"] > criterion.low
        tight = metric.tries[0] > 1 and not metric.clusters and limit <= len(cases) / 10
        if limit < can_break.sum() and self._is_whole(cases) and (tight or not testable):
            why = (
                "Fails if more cases than this are worse on every try. Noise seldom breaks so many "
                f"with {_tries(metric.tries[-1])} in the candidate, but may with fewer."
            )
            self._rule(criterion.name, "few-break", f"max_regressions: {limit}", why)
        elif not testable or (metric.tries[0] == 1 and criterion.kind == "pass_fail"):
            why = "Switch this on if a rerun gives the same results. Otherwise noise would fail it."
            if not testable:
                why = f"NOT GATED: too few results to tell a drop from noise. {why}"
            self._rule(criterion.name, "none-break", "max_regressions: 0", why, on=False)

    def _margin(self, criterion: Criterion, margin: float, why: str, *, usable: bool) -> None:
        if not usable:
            margin = 0.2
            why = "NOT GATED: these files are too small or noisy to show that a rerun would pass."
        if criterion.kind == "score":
            step = 10 ** (math.floor(math.log10(margin)) - 1)
            written = f"{math.ceil(margin / step) * step:.2g}"
        else:
            written = f"{math.ceil(round(100 * margin, 6))}%"
        terms = f"kind: non_inferiority, margin: {written}"
        self._rule(criterion.name, "within-margin", terms, why, on=usable)

    def _remarks(self) -> None:
        remarks = list(self._left_open())
        self.lines += [""] * bool(remarks)
        for remark in remarks:
            self._comment(remark)

    def _left_open(self) -> Iterator[str]:
        for name in sorted({name for run in self.runs for name in run.criteria}):
            if name not in self.described:
                yield f"NOT GATED: {_quoted(name)} is in one file only."
        left_out = {name: note for run in self.runs for name, note in run.left_out.items()}
        for name in sorted(left_out.keys() - self.described.keys()):
            yield f"NOT GATED: {_quoted(name)} was not imported. {printable(left_out[name])}"
        for tag in self.runs[0].tags:
            yield f"To decide a rule for each value of a tag, add `by: {_quoted(tag)}` to it."
        rules = yaml.safe_load("\n".join(self.lines))["rules"]
        rerun = self.runs[0] if self.described.keys() <= self.runs[0].criteria.keys() else None
        decisions = self._tried([rerun], rules).decisions if rerun else []
        for name in dict.fromkeys(
            d.metric for d in decisions if d.blocks and self._lacks(d.metric)
        ):
            yield f"The baseline lacks so many scores of {_quoted(name)} that even a rerun is held."

    def _lacks(self, name: str) -> bool:
        return not self._is_whole(self._sides(name)[0])

    def _is_whole(self, cases: pl.DataFrame) -> bool:
        return bool((cases["scored"] == cases["given"]).all())

    def _sides(self, name: str, *, logs: bool = False) -> list[pl.DataFrame]:
        excluded = self.settings.get("metrics", {}).get(name, {}).get("exclude", [])
        kept = ~pl.col("case").is_in(excluded)
        return [
            _noise.cases_of(run, name, logs=logs).filter(kept)
            for run in self.runs
            if name in run.criteria
        ]

    def _tried(self, runs: Sequence[Run], rules: object, **more: object) -> Report:
        """What the rules would answer once the judges are validated."""
        policy = {**self.settings, **more, "require_validated_evaluators": False, "rules": rules}
        return compare(runs[0], runs[-1], policy=policy, judges=None)

    def _set(self, key: str, value: object, why: str | None = None) -> None:
        self.settings[key] = value
        if why:
            self.lines.append("")
            self._comment(why)
        if isinstance(value, dict):
            self.lines.append(f"{key}:")
            for name, settings in value.items():
                self.lines.append(f"  {_quoted(name)}:")
                self.lines += ["    better: lower"] * ("better" in settings)
                self.lines += ["    exclude:"] * ("exclude" in settings)
                self.lines += (f"      - {_quoted(case)}" for case in settings.get("exclude", ()))
        else:
            self.lines.append(f"{key}: {value}")

    def _rule(self, metric: str, purpose: str, terms: str, why: str, *, on: bool = True) -> None:
        stem = "".join(c if c.isalnum() or c == "_" else "-" for c in metric[:60]).strip("-")
        name = "nothing-drops" if metric == "*" else f"{stem}-{purpose}"
        name += f"-{len(self.ids) + 1}" * (name in self.ids)
        self.ids += [name] * on
        self.lines.append("")
        self._comment(why, "  ")
        rule = f"- {{id: {_quoted(name)}, metric: {_quoted(metric)}, {terms}}}"
        self.lines.append(f"  {rule}" if on else f"  # {rule}")

    def _comment(self, text: str, indent: str = "") -> None:
        self.lines += (f"{indent}# {line}" for line in textwrap.wrap(text, 96 - len(indent)))


def _quoted(name: str) -> str:
    """On one line and in quotes, so that `no`, `1.10` or `a: b` stays that text."""
    return yaml.safe_dump(name, default_style='"', allow_unicode=True, width=math.inf).strip()


def _tries(count: int) -> str:
    return "1 try" if count == 1 else f"{count:,} tries"
