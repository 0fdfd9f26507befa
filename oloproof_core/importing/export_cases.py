"""Gives an export's cases ids that are neither positions nor content."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from oloproof_core.errors import LETTERS, quote, suggest
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.source import Source

LONGEST_NAME = 128
_NAME = re.compile(rf"[{LETTERS}][{LETTERS}.:/#-]{{0,{LONGEST_NAME - 1}}}")


def is_name(text: object) -> bool:
    """Whether this is one short token such as `refund-01`, and so not a prompt or an answer."""
    return isinstance(text, str) and _NAME.fullmatch(text) is not None


class ExportCases:
    """Every try at a case, in the order added. `key` is the field that `--case-id` picks."""

    def __init__(self, source: Source, key: str | None) -> None:
        self._source, self._key = source, key
        self.places: list[str] = []
        self._identities: list[tuple[str, str | None, object]] = []

    def add(
        self,
        place: str,
        name: object,
        inputs: object,
        fields: Mapping[str, object] | None,
        group: str | None,
    ) -> int:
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
                "Name it, or pick a field with --case-id KEY.",
                place,
            )
        case = len(self.places)
        self.places.append(place)
        self._identities.append((f"{group}/" if group else "", kept, inputs))
        return case

    def ids(self, note: Callable[[str], None]) -> list[str]:
        first_inputs: dict[tuple[str, str | None], object] = {}
        ambiguous = {
            (group, name)
            for group, name, inputs in self._identities
            if name and first_inputs.setdefault((group, name), inputs) != inputs
        }
        if ambiguous:
            note(
                "Some cases with different inputs share a name, so a hash of the input identifies "
                "them. If they are one case, pick the name with --case-id KEY."
            )
        return [
            group + (name if name and (group, name) not in ambiguous else hashed_id(inputs))
            for group, name, inputs in self._identities
        ]

    def _chosen_field(self, key: str, fields: Mapping[str, object], place: str) -> object:
        """The field called `key` or `section.key`; one inside a section also answers to `key`."""
        known = dict(fields)
        for section, inner in fields.items():
            if isinstance(inner, Mapping):
                for name, value in inner.items():
                    known[f"{section}.{name}"] = value
                    if known.get(name) is None:
                        known[name] = value
        if known.get(key) in (None, ""):
            names = [name for name, value in known.items() if is_name(name) and value]
            problem = f"the case has no field {quote(key)} for --case-id. {suggest(key, names)}"
            raise self._source.error(problem, place)
        return known[key]


def _as_id(name: object) -> str | None:
    trimmed = unicodedata.normalize("NFC", name.strip()) if isinstance(name, str) else None
    return trimmed if is_name(trimmed) else None
