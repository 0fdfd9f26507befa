"""Reads inputs as the user's options and every policy's `read` ask, or refuses if they differ."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.interface import option
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import Scores, read
from oloproof_core.scores.run import Run
from oloproof_core.scores.unused_options import Reading

_ADDED_UP = ("tags", "amounts")


def read_under(
    policies: Sequence[Policy],
    by: Sequence[str],
    scores: Scores,
    importer: str | None,
    options: ImportOptions,
    title: str,
) -> Reading:
    """The reading names only the user's own options, since only those must have an effect.

    A policy serves many commands, some of them on scores files and stored runs alone.
    """
    in_full = partial(options_under, policies, _tags_used(policies, by))
    run, used, again = read(scores, importer, in_full(options), title)
    if again is None:
        return Reading(run, options)
    for policy in policies if len(policies) > 1 else ():
        own = options_under([policy], used.tags, options)
        if own == used:
            continue
        alone = None
        # A file that this policy cannot read by itself has no reading of its own to protect.
        with suppress(OloproofError):
            alone = again(own)
        if alone and (changed := next(_changes(policy, alone, run), None)):
            keys = [key for key, value in vars(used).items() if value != getattr(own, key)]
            raise policy.error(
                (),
                f"another policy's `read` ({', '.join(keys)}) changes {changed} in {run.origin}. "
                "Give both policies the same `read`, or give it as options, which apply to all.",
            )
    return Reading(run, options, lambda other: again(in_full(other)))


def _tags_used(policies: Sequence[Policy], by: Sequence[str]) -> list[str]:
    rules = [rule for policy in policies for rule in policy.rules]
    return [*by, *(tag for rule in rules for tag in (*rule.where, rule.by) if tag)]


def options_under(
    policies: Sequence[Policy], tags: Sequence[str], options: ImportOptions
) -> ImportOptions:
    """The user's options, with these tags and what each policy's `read` adds."""
    values: dict[str, Any] = vars(options) | {"tags": (*tags, *options.tags)}
    said_by: dict[str, str] = {}
    for policy in policies:
        for key, stated in policy.read.stated.items():
            if _contradict(key, values[key], stated):
                raise policy.error(
                    ("read", key),
                    f"it contradicts {said_by.get(key) or option(key)}. Make them agree.",
                )
            if not getattr(options, key):
                said_by.setdefault(key, f"the `read` of {policy.name}")
            if key == "scales":
                values[key] = {**values[key], **stated}
            else:
                values[key] = (*values[key], *stated) if key in _ADDED_UP else stated
    return replace(options, **values)


def _contradict(key: str, one: Any, other: Any) -> bool:
    if not one or key in _ADDED_UP:
        return False
    if key == "scales":
        return any(tuple(one[name]) != other[name] for name in one.keys() & other.keys())
    return set(one) != set(other) if key == "metrics" else bool(one != other)


def _changes(policy: Policy, alone: Run, shared: Run) -> Iterator[str]:
    """What the policy's rules would see differently in the two readings of one file."""
    if not alone.case_ids.equals(shared.case_ids):
        yield "the cases"
    if not alone.clusters.equals(shared.clusters):
        yield "the clusters"
    ruled = {rule.metric for rule in policy.rules}
    for name, criterion in alone.criteria.items():
        if name not in ruled and ("*" not in ruled or criterion.kind == "amount"):
            continue
        if shared.criteria.get(name) != criterion:
            yield quote_name(name)
            continue
        one, other = alone.rows_of(name), shared.rows_of(name)
        if not np.array_equal([one.case, one.value], [other.case, other.value], equal_nan=True):
            yield quote_name(name)
