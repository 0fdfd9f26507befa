"""From what a user hands over to the runs of one comparison."""

from collections.abc import Sequence
from dataclasses import replace

from oloproof_core.errors import OloproofError
from oloproof_core.report.results import ROLES
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import Scores, as_source, read_run
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import Source


def read_runs(
    baseline: Scores,
    candidate: Scores | None = None,
    *,
    names: Sequence[str] = (),
    tool: str | None = None,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
) -> list[Run]:
    """One run or two. `select` picks a run from each file, or two runs from one file."""
    if baseline is None:
        # Gating the candidate by itself would pass over every rule that compares.
        raise OloproofError("the baseline is None. To describe one run, give it first and alone.")
    inputs = [as_source(scores) or scores for scores in (baseline, candidate) if scores is not None]
    if len(select) == 2 and len(inputs) == 1:
        inputs *= 2
    for option, given in (("--name", names), ("--select", select)):
        if isinstance(given, str) or len(given) > len(inputs):
            raise OloproofError(f"give {option} at most once for each run, baseline first.")
    twice = _given_twice(inputs)
    if twice and len(set(select)) < 2:
        raise twice.error(
            "the same file is given twice. Give the baseline's and the candidate's, or pick two "
            "runs from it with --select."
        )
    options = options or ImportOptions()
    runs = [
        read_run(
            scores,
            importer=importer,
            options=replace(options, select=select[index % len(select)]) if select else options,
            name=names[index] if index < len(names) else None,
            tool=tool,
            default_name=ROLES[len(inputs)][index],
        )
        for index, scores in enumerate(inputs)
    ]
    if twice and runs[0].selected == runs[1].selected:
        raise twice.error("both --select values pick the same run. Pick two, or give two files.")
    return runs


def _given_twice(inputs: Sequence[Scores]) -> Source | None:
    first, last = as_source(inputs[0]), as_source(inputs[-1])
    if len(inputs) < 2 or not first or not last:
        return None
    on_disk = first.path.exists() and last.path.exists()
    return first if first is last or (on_disk and first.path.samefile(last.path)) else None
