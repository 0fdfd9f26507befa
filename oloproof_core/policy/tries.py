"""A rule's `tries`: `pass@4`, `pass^4` or `8 of 10`."""

import re
from typing import Annotated, NamedTuple

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

_WRITTEN = r"^(?:pass ?([@^]) ?|(\d{1,4}) of )(\d{1,4})$"


class JOfK(NamedTuple):
    """At least `j` passes in `k` tries."""

    j: int
    k: int

    def __str__(self) -> str:
        if self.j in (1, self.k):
            return f"pass{'@' if self.j == 1 else '^'}{self.k}"
        return f"{self.j} of {self.k}"


def _parsed(written: object) -> JOfK:
    if found := re.match(_WRITTEN, " ".join(str(written).lower().split())):
        k = int(found[3])
        j = int(found[2] or (1 if found[1] == "@" else k))
        if 1 <= j <= k:
            return JOfK(j, k)
    raise ValueError("write it as pass@4 (any of 4), pass^4 (all of 4) or 8 of 10")


TriesOption = Annotated[
    JOfK,
    PlainValidator(_parsed),
    PlainSerializer(JOfK.__str__, str),
    WithJsonSchema({"type": "string", "pattern": _WRITTEN}),
]
