"""Refuses inputs of one comparison for which an importer guessed differently."""

from collections.abc import Sequence
from itertools import permutations

from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.interface import retry
from oloproof_core.scores.run import Run
from oloproof_core.scores.scales import criterion_meant


def check_read_alike(runs: Sequence[Run]) -> None:
    """Raise, with the options that settle it, if two runs' layouts disagree."""
    for one, other in permutations([run for run in runs if "metrics" in run.layout], 2):
        if difference := _difference(one, other):
            raise OloproofError(f"{one.origin} and {other.origin} {difference}")


def _difference(one: Run, other: Run) -> str | None:
    sizes = one.layout.get("length"), other.layout.get("length")
    if all(sizes) and sizes[0] != sizes[1]:
        return (
            f"differ in length: {sizes[0]} and {sizes[1]} values, which are paired by index. "
            "Give None for a missing value, or mappings of id to value."
        )
    key, other_key = one.layout.get("case_id", ""), other.layout.get("case_id", "")
    if not criterion_meant(key, [other_key]) and criterion_meant(key, other.id_fields):
        return (
            f"would be read differently: by the column {quote_name(key)} and by "
            f"{quote_name(other_key)}. Name the one that identifies a case in both. "
            f"{retry(('case_id', key))}"
        )
    for name, criterion in one.criteria.items():
        if name in other.left_out:
            scale = other.layout.get(f"likely scale of {name}", "").split()
            remedy = f" {retry(('scales', name, *map(int, scale)))}" if scale else ""
            return (
                f"would be read differently: only the first has {quote_name(name)} as a "
                f"criterion. {other.left_out[name]}{remedy}"
            )
        twin = other.criteria.get(name)
        if twin and twin.judges and (criterion.kind, twin.kind) == ("score", "pass_fail"):
            if name in other.layout.get("verdicts", "").split(", "):
                continue  # Words are on no scale, and pairing says so.
            return (
                f"would be read differently: {quote_name(name)} is a score in the first, and "
                f"only 0 or 1 in the second. Give its scale. {retry(('scales', name, 0, 1))}"
            )
    return None
