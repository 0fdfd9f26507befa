"""Each case's cluster, from the files and from the policy's `cluster_by`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices
from oloproof_core.errors import FAULTS_LISTED, OloproofError, quote, refusal
from oloproof_core.pairing.instruments import mismatch
from oloproof_core.policy.patterns import matched
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Run


def cluster_names(
    runs: Sequence[Run], case_ids: pl.Series, positions: Sequence[Indices], policy: Policy
) -> pl.Series | None:
    """Null for a case that stands alone, and None if all do."""
    if policy.cluster_by is None and all((run.clusters == "").all() for run in runs):
        if policy.read.cluster:
            # A stored or converted run cannot be read again, and would count each case as its own.
            problem = "no run has clusters. Import or convert the files again with this column."
            raise policy.error(("read", "cluster"), problem)
        return None
    none = pl.repeat(None, len(case_ids), dtype=pl.String, eager=True)
    first, last = (
        none.clone().scatter(positions[side], runs[side].clusters).replace("", None)
        for side in (0, -1)
    )
    if (moved := case_ids.filter(first != last)).len():
        faults = [f"case {quote(case)} is in two clusters." for case in moved[:FAULTS_LISTED]]
        raise mismatch(runs, f"give each case one cluster.\n{refusal(faults, len(moved))}")
    stated = first.fill_null(last)
    if policy.cluster_by is None:
        return stated
    try:
        names = matched(case_ids, policy.cluster_by).fill_null(stated)
    except OloproofError as error:
        raise policy.error(("cluster_by",), str(error)) from None
    pairs = pl.DataFrame({"stated": stated, "derived": names}).drop_nulls().unique()
    if pairs["stated"].is_duplicated().any():
        problem = "it splits a cluster that the files state. Keep only one of the two."
        raise policy.error(("cluster_by",), problem)
    return names


def cluster_codes(names: pl.Series) -> Indices:
    """A number for each cluster, and one of its own for each case that stands alone."""
    codes = names.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(codes > 0, codes, -1 - np.arange(len(names)))
