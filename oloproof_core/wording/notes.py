"""What a reader should know about a comparison, beside its figures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from oloproof_core.errors import counted, quote
from oloproof_core.gate.context import Context
from oloproof_core.policy.patterns import first_group
from oloproof_core.scores.hashes import HASHED
from oloproof_core.scores.run import Run
from oloproof_core.wording.reports import listed


def notes(policy_names: Mapping[Context, str]) -> list[str]:
    """The importers' notes, and then those on each policy."""
    runs = next(iter(policy_names)).runs
    found = notes_on_reading(runs)
    if len(runs) == 2 and runs[0].id == runs[1].id:
        found.append("The two runs hold identical scores. Was the candidate really run?")
    for context, name in policy_names.items():
        found += _on_policy(context, "The policy" if len(policy_names) == 1 else name)
    return list(dict.fromkeys(found))


def notes_on_reading(runs: Sequence[Run]) -> list[str]:
    """The importers' notes. One that is the same for several files stands once, naming them."""
    files: dict[str, list[str]] = defaultdict(list)
    for note in dict.fromkeys(note for run in runs for note in run.notes):
        *file, said = note.split(": ", 1)
        files[said] += file
    return [f"{listed(names)}: {said}" if names else said for said, names in files.items()]


def _on_policy(context: Context, name: str) -> Iterator[str]:
    if unknown := context.pairing.unknown_exclusions:
        some = ", ".join(map(quote, unknown[:5]))
        yield f"{name} excludes {counted(len(unknown), 'id')} that no file has: {some}."
    if left_out := listed(list(context.runs[0].left_out), most=12):
        for rule_id in context.on_every_metric:
            yield f"The rule {rule_id} does not check what was left out: {left_out}."
    patterns = {f"The rule {rule.id}'s `cases`": rule.cases for rule in context.rules if rule.cases}
    if context.policy.cluster_by:
        patterns[f"{name}'s `cluster_by`"] = context.policy.cluster_by
    if patterns:
        ids = context.pairing.case_ids
        hashed = ids.filter(ids.str.contains(f"(^|/){HASHED}$"))
        for owner, pattern in patterns.items():
            if unread := first_group(hashed, pattern).null_count():
                yield f"{owner} could not read {counted(unread, 'hashed id')}. Name those cases."
