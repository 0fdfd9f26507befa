"""Makes cases of an Inspect log's samples, and of those that it states but does not hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from msgspec import to_builtins

from oloproof_core import ExportRows, ImportOptions, Source, hashed_id, quote
from oloproof_core.kit import MAX_ROWS, TOO_MANY_ROWS, counted, option
from oloproof_plugins.importers._inspect_log import (
    Log,
    LogFile,
    Sample,
    SampleId,
    as_in_summary,
    is_cut_short,
    metadata_value,
)
from oloproof_plugins.importers._inspect_scorers import RUBRIC_METADATA, cluster_keys, scorers


class Try(NamedTuple):
    """A try at a sample, with its handle in the rows. `sample` is None if it never ran."""

    case: int
    sample: Sample | None


def add_cases(
    rows: ExportRows, source: Source, file: LogFile, options: ImportOptions
) -> list[list[Try]]:
    """Add a try for each sample and epoch, and return them by sample."""
    log, epochs = file.log, max(file.log.eval.config.epochs or 1, 1)
    firsts = {sample.id: (place, sample) for place, sample in reversed(file.samples)}
    if max(len(firsts) * epochs, log.results.total_samples if log.results else 0) > MAX_ROWS:
        raise source.error(TOO_MANY_ROWS)
    inputs = _inputs({key: sample for key, (_, sample) in firsts.items()})
    alike = _alike(inputs) if options.case_id is None else []
    named = [key.removeprefix("metadata.") for key in options.tags]
    whole = _whole_samples(file, named, told_apart=not alike)
    first_whole = {key: whole.get((key, each.epoch), each) for key, (_, each) in firsts.items()}
    details = {key: _details(first_whole[key]) for key in alike}
    if len({(inputs[key], *details[key]) for key in alike}) < len(alike):
        rows.note(
            "Some numbered samples have the same input, and count as repeats of one case. "
            f"If the numbers are your own ids, use {option('case_id', 'id')}."
        )
    clusters = _clusters(source, log, first_whole, rows)

    tries: dict[SampleId, list[Try]] = defaultdict(list)
    logged = {(sample.id, sample.epoch): (place, sample) for place, sample in file.samples}
    owed = logged | dict.fromkeys((key, epoch + 1) for epoch in range(epochs) for key in firsts)
    for key, epoch in sorted(owed, key=lambda each: each[1]):
        place, sample = logged.get((key, epoch), firsts[key])
        case = rows.add_case(
            place,
            name=key,
            inputs=inputs[key],
            fields={"id": key, "input": inputs[key], "metadata": sample.metadata},
            apart_by=details.get(key, ()),
            cluster=clusters.get(key),
            tags={"metadata": _metadata(first_whole[key])} if named else None,
        )
        ran = whole.get((key, epoch), sample) if sample.epoch == epoch else None
        tries[key].append(Try(case, ran))
    absent = [[Try(case, None)] for case in _add_absent(rows, log, firsts, epochs, options)]
    if log.status != "success":
        rows.note("The run did not finish. Samples that it never reached count as unscored.")
    elif absent or len(owed) > len(logged):
        rows.note("The log holds fewer samples than it states. The rest count as unscored.")
    return [*tries.values(), *absent]


def _inputs(samples: Mapping[SampleId, Sample]) -> dict[SampleId, str]:
    """A hash of what was asked of each sample.

    Solvers can write to the metadata and shuffling moves the target, so these two count only
    where samples cannot be told apart without them.
    """
    inputs = {
        key: hashed_id([as_in_summary(sample.input), sorted(sample.choices or [])])
        for key, sample in samples.items()
    }
    uses = Counter(inputs.values())
    for key, sample in samples.items():
        if uses[inputs[key]] > 1:
            inputs[key] = hashed_id([inputs[key], sample.target, sample.metadata or {}])
    return inputs


def _metadata(sample: Sample) -> dict[str, object]:
    return {key: metadata_value(sample, key) for key in sample.metadata or ()}


def _alike(inputs: Mapping[SampleId, str]) -> list[SampleId]:
    """The samples that have no usable id, and share their hash with another."""
    unnamed = [key for key in inputs if not ExportRows.is_name(key) or str(key).isdigit()]
    uses = Counter(inputs[key] for key in unnamed)
    return [key for key in unnamed if uses[inputs[key]] > 1]


def _details(sample: Sample) -> list[Any]:
    """What may tell apart samples whose summaries are alike."""
    own_id = None if str(sample.id).isdigit() else sample.id
    asked = [to_builtins(sample.input), sorted(sample.choices or []), sample.files, sample.setup]
    return [own_id, hashed_id(asked)]


def _whole_samples(
    file: LogFile, tags: list[str], told_apart: bool
) -> dict[tuple[SampleId, int], Sample]:
    """An archive's samples in full, which are slow to read, if their summaries will not do."""
    if not file.is_archive:
        return {}
    summaries = [sample for _, sample in file.samples]
    clustered_by = cluster_keys(file.log)
    if file.log.invalidated or _lack(summaries, [*clustered_by, *tags]):
        return file.whole_samples(needed=True)
    judged = [scorer for scorer in scorers(file.log).values() if not scorer.deterministic]
    rubric_keys = {key for scorer in judged for key in scorer.template_keys or ()}
    if any(scorer.template_keys is None for scorer in judged):
        every_key = {key for sample in summaries for key in sample.metadata or ()}
        rubric_keys.update(filter(RUBRIC_METADATA.search, every_key))
    if not told_apart or _lack(summaries, rubric_keys):
        return file.whole_samples(needed=False)
    return {}


def _lack(summaries: list[Sample], keys: Iterable[str]) -> bool:
    return any(
        sample.metadata is None or is_cut_short(sample.metadata.get(key))
        for key in keys
        for sample in summaries
    )


def _clusters(
    source: Source, log: Log, samples: Mapping[SampleId, Sample], rows: ExportRows
) -> dict[SampleId, object]:
    """Each sample's declared cluster. Of several declarations, the one with the fewest holds."""
    declared = {
        key: {sample_id: metadata_value(sample, key) for sample_id, sample in samples.items()}
        for key in cluster_keys(log)
    }
    if not declared:
        return {}
    sizes = {key: len(set(map(hashed_id, each.values()))) for key, each in declared.items()}
    key = min(sizes, key=sizes.__getitem__)
    if all(value is None for value in declared[key].values()):
        raise source.error(
            f"the task clusters its samples by {quote(key)}, which their metadata does not hold. "
            "Give the log as Inspect wrote it."
        )
    rows.note(
        f"The task clusters its samples by {quote(key)}, in {counted(sizes[key], 'cluster')}."
    )
    return declared[key]


def _add_absent(
    rows: ExportRows,
    log: Log,
    logged: Mapping[SampleId, object],
    epochs: int,
    options: ImportOptions,
) -> list[int]:
    """Add a case for each sample that the log states but does not hold."""
    absent: list[tuple[str, object]] = [
        (f"eval.dataset.sample_ids[{index}]", planned)
        for index, planned in enumerate(log.eval.dataset.sample_ids or [])
        if planned not in logged
    ]
    short_by = (log.results.total_samples if log.results else 0) // epochs - len(logged)
    # Older versions list every id of the dataset, even when a limit ran only some.
    if len(absent) != short_by and (log.status == "success" or not absent):
        absent = [("results.total_samples", [number]) for number in range(short_by)]
    cases = []
    for place, planned in absent:
        # Its input was never logged, so a stand-in keeps it in the count of missing cases.
        stand_in = ["never run", planned]
        fields = {options.case_id or "id": stand_in, "id": planned}
        cases.append(rows.add_case(place, name=planned, inputs=stand_in, fields=fields))
    return cases
