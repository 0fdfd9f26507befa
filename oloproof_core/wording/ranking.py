"""What is said of a ranking."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oloproof_core.errors import counted
from oloproof_core.wording.details import Table
from oloproof_core.wording.reports import listed

if TYPE_CHECKING:
    from oloproof_core.report.overview import Overview
    from oloproof_core.report.ranking import RankedSystem, Ranking

QUESTION = "Which is best?"


def answers(ranking: Ranking) -> list[str]:
    """Which could be the best; and if asked, which are close, cheapest and beat the baseline."""
    said = [_best(ranking), _close(ranking), _cheapest(ranking), _baseline(ranking)]
    return [sentence for sentence in (*said, caveat(ranking)) if sentence]


def caveat(result: Overview) -> str:
    """A warning, if the interval method has no guarantee."""
    return "" if result.guaranteed else "The method is approximate, so it may be too sure."


def percent(level: float) -> str:
    """A confidence level."""
    return f"{100 * level:.6g}%" if level > 0.9999 else f"{100 * level:.4g}%"


def scope(ranking: Ranking) -> str:
    """What was ranked, on how much."""
    facts = [
        f"{ranking.metric}: {counted(len(ranking.systems), 'system')}",
        counted(ranking.cases, "case")
        + (f" in {counted(ranking.clusters, 'cluster')}" if ranking.clusters else ""),
        *(["medians"] if ranking.kind == "amount" else []),
        *(["wins less losses"] if ranking.kind == "preference" else []),
        *(["lower is better"] if ranking.better == "lower" else []),
    ]
    return " · ".join(facts)


def how_to_read(ranking: Ranking) -> str:
    """Why overlapping ranges settle nothing."""
    return (
        f"Each range is one system's own, at {percent(ranking.confidence_level)}. Systems are "
        f"compared case by case, each pair at {percent(ranking.pair_level)}, so one can beat "
        "another though their ranges overlap."
    )


def standing(system: RankedSystem, ranking: Ranking) -> list[str]:
    """A few words for each thing that is shown of the system."""
    alone = sum(other.could_be_best for other in ranking.systems) == 1
    labels = {
        "best" if alone else "could be best": system.could_be_best,
        f"beaten by {len(system.beaten_by):,}": not system.could_be_best,
        "within margin": system.within_margin,
        "cheapest": system.name == ranking.cheapest,
        "baseline": system.name == ranking.baseline,
        "beats baseline": system.beats_baseline,
        f"{system.missing:,} missing": system.missing,
    }
    return [label for label, holds in labels.items() if holds]


def table(ranking: Ranking) -> Table:
    """A row for each system."""
    systems = ranking.systems
    columns = [
        ["System", *(system.name for system in systems)],
        [ranking.metric, *(system.text for system in systems)],
    ]
    if ranking.cost is not None:
        costs = (system.cost.text if system.cost else "unknown" for system in systems)
        columns.append([f"Mean {ranking.cost}", *costs])
    if ranking.baseline is not None:
        changes = (s.against_baseline.text if s.against_baseline else "" for s in systems)
        columns.append(["Against the baseline", *changes])
    columns.append(["Standing", *(", ".join(standing(system, ranking)) for system in systems)])
    headers, *rows = map(list, zip(*columns, strict=True))
    return Table(headers, rows)


def asides(ranking: Ranking) -> list[str]:
    """What was missing or assumed, and the notes on the inputs."""
    systems, cost = ranking.systems, ranking.cost
    gaps = {
        "Missing cases are taken at their worst": {s.name: s.missing for s in systems},
        "Cases that lack a try take it at its worst": {s.name: s.incomplete for s in systems},
        f"A case without {cost} is taken as that system's dearest": {
            s.name: s.cost.missing for s in systems if s.cost
        },
    }
    said = [
        f"{what}: {listed([f'{n:,} in {name}' for name, n in counts.items() if n])}."
        for what, counts in gaps.items()
        if any(counts.values())
    ]
    if cost is not None and (unknown := [s.name for s in systems if not s.cost]):
        said.append(f"Left out of the cheapest for having no {cost}: {listed(unknown)}.")
    if ranking.kind == "amount":
        said.append("This ranks the typical case. A few large values can order totals otherwise.")
    if ranking.kind == "preference":
        said.append("Preferences rank systems only if all were judged against the same opponent.")
    return [*said, *ranking.notes]


def _names(systems: Sequence[RankedSystem]) -> str:
    return listed([system.name for system in systems], most=8)


def _best(ranking: Ranking) -> str:
    best, total = [s for s in ranking.systems if s.could_be_best], len(ranking.systems)
    level = f"at {percent(ranking.confidence_level)} confidence"
    if len(best) == total:
        return f"Not established: {level}, any of the {total:,} could be the best."
    if not best:
        return "None: every system is beaten by another, on different cases."
    if len(best) == 1:
        return f"{best[0].name} is the best of the {total:,}, {level}."
    return f"{len(best):,} of {total:,} could be the best, {level}: {_names(best)}."


def _close(ranking: Ranking) -> str:
    if ranking.margin is None:
        return ""
    within = f"within {ranking.units(change=True).exact(ranking.margin)} of the best"
    if close := [system for system in ranking.systems if system.within_margin]:
        return f"Shown to be {within}: {_names(close)}."
    return f"None is shown to be {within}. That takes more cases or a wider margin."


def _cheapest(ranking: Ranking) -> str:
    if ranking.cheapest is None or not (cost := ranking.system(ranking.cheapest).cost):
        return ""
    return (
        f"The cheapest of those is {ranking.cheapest}, with a mean {ranking.cost} of {cost.text}."
    )


def _baseline(ranking: Ranking) -> str:
    if ranking.baseline is None:
        return ""
    if winners := [system for system in ranking.systems if system.beats_baseline]:
        return f"Shown to beat {ranking.baseline}: {_names(winners)}."
    return f"None is shown to beat {ranking.baseline}."
