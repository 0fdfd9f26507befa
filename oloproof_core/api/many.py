"""What `rank` and `trend` share: reading many runs, and the settings that apply to them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from oloproof_core._util.progress import PROGRESS
from oloproof_core.api.inputs import file_or_run
from oloproof_core.api.policy_reading import options_under
from oloproof_core.errors import OloproofError, printable, quote_name, suggest
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.standing import standing
from oloproof_core.policy.settings import Policy, PolicyLike, load_policy
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.judges import describe_standing
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.scores.read_alike import check_read_alike
from oloproof_core.scores.reading import Scores, named, read, read_systems
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.scores.scales import criterion_meant
from oloproof_core.scores.unused_options import check_options_apply
from oloproof_core.store.runs import StoreLike

Many: TypeAlias = Scores | Sequence[Scores] | Mapping[str, Scores]


def read_many(
    inputs: Many,
    *,
    metrics: Sequence[str],
    amounts: Sequence[str] = (),
    policy: Policy,
    select: Sequence[str],
    store: StoreLike | None,
    importer: str | None,
    options: ImportOptions | None,
) -> list[Run]:
    """The runs in order: one for each input, or for each system that an input holds.

    `metrics` and `amounts` are read from a table or an export, and other inputs have them already.
    """
    given = options or ImportOptions()
    options = options_under([policy], (), given)
    amounts = (*options.amounts, *amounts)
    wanted = [name for name in (*options.metrics, *metrics) if name not in amounts]
    options = replace(options, metrics=wanted, amounts=amounts)
    if select and options.select is not None:
        raise OloproofError(f"give {option('select')} once: by itself or in the options.")
    listed, runs, readings = _by_name(inputs, options.system), [], []
    for number, (name, scores) in enumerate(listed, 1):
        PROGRESS.info("Reading input %d of %d...", number, len(listed))
        found = file_or_run(scores, store) if isinstance(scores, str) else scores
        if options.system and not select and not isinstance(found, Run):
            held = list(read_systems(found, importer=importer, options=options).values())
        else:
            held = []
            for picked in [*select] or (options.select,):
                own = replace(options, select=picked)
                reading = read(found, importer, own, name or f"run {number}")
                held.append(reading.run)
                readings.append(reading._replace(options=replace(given, select=picked)))
        runs += [named(run, name if len(held) == 1 else None, None) for run in held]
    # `read_systems` has checked the options of what it read.
    if runs and len(readings) == len(runs):
        check_options_apply(readings, importer)
    layouts = {repr((run.layout, run.criteria, [*run.left_out])): run for run in runs}
    check_read_alike(list(layouts.values()))
    _check_metrics_exist(policy, runs)
    return runs


def _by_name(inputs: Any, system: str | None) -> list[tuple[str | None, Scores]]:
    if isinstance(inputs, Mapping):
        return [(str(name), scores) for name, scores in inputs.items()]
    if isinstance(inputs, Iterator):
        inputs = list(inputs)
    is_list = isinstance(inputs, list | tuple)
    is_rows = is_list and any(
        isinstance(row, Mapping) and (system or "case_id") in row for row in inputs[:1]
    )
    listed = inputs if is_list and not is_rows else [inputs]
    seen = set()
    for path in (one for one in listed if isinstance(one, str | os.PathLike)):
        if (same := os.path.realpath(path)) in seen:
            raise OloproofError(f"{printable(str(path))} is given twice. Give each input once.")
        seen.add(same)
    return [(None, scores) for scores in listed]


def told_apart(runs: Sequence[Run]) -> list[Run]:
    """Where names repeat, as with a `results.csv` in each folder, the paths take their place."""
    names, origins = Counter(r.name for r in runs), Counter(r.origin for r in runs)
    return [
        replace(run, name=run.origin) if names[run.name] > origins[run.origin] == 1 else run
        for run in runs
    ]


def settings(policy: PolicyLike | None) -> Policy:
    """The policy, or the defaults. Its rules decide nothing here."""
    return Policy.model_construct() if policy is None else load_policy(policy)


def _check_metrics_exist(policy: Policy, runs: Sequence[Run]) -> None:
    """A policy may speak of a table's other columns too, which were not asked for."""
    known = criteria_in(runs)
    passed_over = {name for run in runs for name in run.layout.get("passed over", "").split(", ")}
    for name in policy.metrics:
        if name not in known and name not in passed_over:
            problem = f"the runs have no {quote_name(name)}. {suggest(name, known)}"
            raise policy.error(("metrics", name), problem)


def criteria_in(runs: Iterable[Run]) -> list[str]:
    """The names of the criteria that any of the runs has."""
    return sorted({name for run in runs for name in run.criteria})


def criterion_named(name: str, runs: Sequence[Run]) -> str:
    """The criterion that the user means, or an error that says why there is none."""
    known = criteria_in(runs)
    if meant := criterion_meant(name, known):
        return meant
    hint = suggest(name, known)
    if any("metrics" in run.layout for run in runs):
        hint = "Check the names of the table's columns."
    why = next((run.left_out[name] for run in runs if name in run.left_out), hint)
    raise OloproofError(f"the runs have no {quote_name(name)}. {why}")


def judge_of(criterion: Criterion, histories: Histories, policy: Policy) -> JudgeStanding:
    """Where the judge stands. Labelling needs a stored run, so no step is suggested."""
    return describe_standing(standing(criterion, histories, policy), ())
