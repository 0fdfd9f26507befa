"""From what a user hands over to the runs of one comparison."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from oloproof_core.errors import OloproofError
from oloproof_core.interface import option
from oloproof_core.report.results import ROLES
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.reading import Scores, as_source, named, read
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import STANDARD_INPUT, Source
from oloproof_core.scores.unused_options import check_options_apply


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
    if all(isinstance(given, str) and given == STANDARD_INPUT for given in (baseline, candidate)):
        raise OloproofError("standard input is given twice. Give one of the runs as a file.")
    inputs = [as_source(scores) or scores for scores in (baseline, candidate) if scores is not None]
    if len(select) == 2 and len(inputs) == 1:
        inputs *= 2
    for keyword, given in (("names", names), ("select", select)):
        if isinstance(given, str) or len(given) > len(inputs):
            raise OloproofError(
                f"give {option(keyword)} at most once for each run, baseline first."
            )
    options = options or ImportOptions()
    if select and options.select is not None:
        raise OloproofError(f"give {option('select')} once: by itself or in the options.")
    twice = _given_twice(inputs)
    if twice and len(set(select)) < 2:
        raise twice.error(
            "the same file is given twice. Give the baseline's and the candidate's, or pick two "
            f"runs from it with {option('select')}."
        )
    readings = [
        read(
            scores,
            importer,
            replace(options, select=select[index % len(select)]) if select else options,
            name or role,
        )
        for index, (scores, role, name) in enumerate(zip_longest(inputs, ROLES[len(inputs)], names))
    ]
    runs = [named(reading.run, name, tool) for reading, name in zip_longest(readings, names)]
    if twice and runs[0].selected == runs[1].selected:
        raise twice.error(
            f"both values of {option('select')} pick the same run. Pick two, or give two files."
        )
    check_options_apply(readings, importer)
    return runs


def _given_twice(inputs: Sequence[Scores]) -> Source | None:
    first, last = as_source(inputs[0]), as_source(inputs[-1])
    if len(inputs) < 2 or not first or not last:
        return None
    on_disk = first.path.exists() and last.path.exists()
    return first if first is last or (on_disk and first.path.samefile(last.path)) else None
