"""Gives an export's cases ids that are neither positions nor content."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from oloproof_core.errors import LETTERS, quote, suggest
from oloproof_core.interface import option
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.source import Source

LONGEST_NAME = 128
_CASES_SAMPLED = 200
_NAME = re.compile(rf"[{LETTERS}][{LETTERS}.:/#-]{{0,{LONGEST_NAME - 1}}}")


def is_name(text: object) -> bool:
    """Whether this is one short token such as `refund-01`, and so not a prompt or an answer."""
    return isinstance(text, str) and _NAME.fullmatch(text) is not None


class ExportCases:
    """Every try at a case, in the order added. `key` is the field that the user picked."""

    def __init__(self, source: Source, key: str | None) -> None:
        self._source, self._key = source, key
        self.places: list[str] = []
        self._identities: list[tuple[str, str | None, object]] = []
        self._details: dict[int, Sequence[object]] = {}
        self.clusters: dict[int, str] = {}
        self._sampled_fields: list[Mapping[str, object]] = []

    def add(
        self,
        place: str,
        name: object,
        inputs: object,
        fields: Mapping[str, object] | None,
        group: str | None,
        apart_by: Sequence[object],
        cluster: object,
    ) -> int:
        """Record one try, and return its number."""
        if self._key is None:
            kept = _as_id(name)
            kept = None if kept and kept.isdigit() else kept
        else:
            chosen = self._chosen_field(self._key, fields or {}, place)
            kept = str(chosen) if type(chosen) is int else _as_id(chosen)
            inputs = kept or chosen
        if kept is None and inputs is None:
            raise self._source.error(
                "the case has neither a name nor an input to be known by. "
                f"Name it, or pick a field with {option('case_id', 'KEY')}.",
                place,
            )
        case = len(self.places)
        self.places.append(place)
        self._identities.append((f"{group}/" if group else "", kept, inputs))
        if cluster is not None:
            self.clusters[case] = _as_id(cluster) or hashed_id(cluster)
            apart_by = (*apart_by, self.clusters[case])
        if apart_by and self._key is None:
            self._details[case] = apart_by
        if fields and case < _CASES_SAMPLED:
            self._sampled_fields.append(fields)
        return case

    def ids(self, note: Callable[[str], None]) -> list[str]:
        """The case id of each try."""
        ids = [group + (name or hashed_id(inputs)) for group, name, inputs in self._identities]
        if len(set(ids)) == len(ids):
            return ids
        first_inputs: dict[tuple[str, str | None], object] = {}
        ambiguous = {
            (group, name)
            for group, name, inputs in self._identities
            if name and first_inputs.setdefault((group, name), inputs) != inputs
        }
        if ambiguous:
            note(
                "Some cases with different inputs share a name, so a hash of the input identifies "
                f"them. If they are one case, pick the name with {option('case_id', 'KEY')}."
            )
        for case, (group, name, inputs) in enumerate(self._identities):
            if (group, name) in ambiguous:
                ids[case] = group + hashed_id(inputs)
        for level in range(max(map(len, self._details.values()), default=0)):
            self._keep_apart(ids, level)
        return ids

    def id_fields(self) -> dict[str, frozenset[str]]:
        """Hashes of the first cases' values, for each field that could serve as their id."""
        columns = defaultdict(list)
        for fields in self._sampled_fields:
            for name, value in flattened(fields).items():
                if isinstance(value, str | int) and value != "" and is_name(name):
                    columns[name].append(value)
        return {
            name: frozenset(map(hashed_id, set(values)))
            for name, values in columns.items()
            if len(values) == len(self._sampled_fields)
        }

    def _keep_apart(self, ids: list[str], level: int) -> None:
        """Give new ids to the tries that share one but differ in this detail."""
        details = [
            each[level] if level < len(each := self._details.get(case, ())) else None
            for case in range(len(ids))
        ]
        first: dict[str, object] = {}
        shared = {
            case_id
            for case_id, detail in zip(ids, details, strict=True)
            # NaN is unequal to itself, so the hashes have the last word.
            if first.setdefault(case_id, detail) != detail
            and hashed_id(first[case_id]) != hashed_id(detail)
        }
        for case, case_id in enumerate(ids):
            if case_id in shared:
                ids[case] = self._identities[case][0] + hashed_id([case_id, details[case]])

    def _chosen_field(self, key: str, fields: Mapping[str, object], place: str) -> object:
        known = flattened(fields)
        if known.get(key) in (None, ""):
            names = [name for name, value in known.items() if is_name(name) and value]
            problem = f"the case has no field {quote(key)} for {option('case_id')}."
            raise self._source.error(f"{problem} {suggest(key, names)}", place)
        return known[key]


def flattened(fields: Mapping[str, object]) -> dict[str, object]:
    """A field inside a section answers to both `section.key` and `key`."""
    known = dict(fields)
    for section, inner in fields.items():
        if isinstance(inner, Mapping):
            for name, value in inner.items():
                if known.get(name) is None:
                    known[name] = value
                known[f"{section}.{name}"] = value
    return known


def _as_id(name: object) -> str | None:
    if not isinstance(name, str):
        return None
    trimmed = unicodedata.normalize("NFC", name.strip())
    return trimmed if _NAME.fullmatch(trimmed) else None
