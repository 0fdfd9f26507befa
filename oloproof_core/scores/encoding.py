"""A run's canonical bytes: hashed for its id, and compressed for a store.

Ids and stored runs depend on every byte here, so this layout must never change: a line of
JSON, the case ids and the clusters (each joined by NUL), then four little-endian arrays.
"""

import hashlib
import json
import sys
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from oloproof_core.scores.run import Criterion, Judge, Rows, Run

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ARRAY_TYPES = ("<i4", "<i4", "<i4", "<f8")


def _parts(run: Run) -> list[bytes | memoryview]:
    texts = [column.str.join("\0").item().encode() for column in (run.case_ids, run.clusters)]
    header = {
        "format": 1,
        "criteria": [
            [c.name, c.kind, c.low, c.high, c.better, c.judges, len(run.spans[c.name])]
            for c in run.criteria.values()
        ],
        "repeats": run.repeats,
        "judges": run.judges,
        "text_bytes": [len(text) for text in texts],
    }
    arrays = [np.ascontiguousarray(a, t).data for a, t in zip(run.rows, _ARRAY_TYPES, strict=True)]
    return [json.dumps(header, separators=(",", ":")).encode() + b"\n", *texts, *arrays]


def _digest(parts: list[bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:20]


def _identify(parts: list[bytes | memoryview]) -> str:
    # The prefix keeps a spreadsheet from reading an id as a number.
    return f"run_{_digest(parts)}"


def identify(run: Run) -> str:
    """The run's id, which only its scores, ids, scales and judges decide."""
    return _identify(_parts(run))


def spans_of(sizes: dict[str, int]) -> dict[str, range]:
    ends = accumulate(sizes.values())
    return {
        name: range(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)
    }


def encode(run: Run) -> bytes:
    compressor = zstd.ZstdCompressor(level=1)
    return b"".join([*map(compressor.compress, _parts(run)), compressor.flush()])


def decode(run_id: str, data: bytes) -> Run | None:
    """The stored run, or None if the bytes are not those that the id was made from."""
    raw = _decompressed(data)
    if _identify([raw]) != run_id:
        return None
    offset = raw.index(b"\n") + 1
    header = json.loads(raw[:offset])
    texts = []
    for size in header["text_bytes"]:
        texts.append(_split(raw[offset : offset + size].decode()))
        offset += size
    sizes = {criterion[0]: criterion[-1] for criterion in header["criteria"]}
    arrays = []
    for dtype in _ARRAY_TYPES:
        arrays.append(np.frombuffer(raw, dtype, sum(sizes.values()), offset).copy())
        offset += arrays[-1].nbytes
    return Run(
        id=run_id,
        name=run_id,
        criteria={
            name: Criterion(name, kind, low, high, better, tuple(Judge(*j) for j in judges))
            for name, kind, low, high, better, judges, _ in header["criteria"]
        },
        spans=spans_of(sizes),
        rows=Rows(*arrays),
        case_ids=texts[0],
        clusters=texts[1],
        repeats=tuple(header["repeats"]),
        judges=tuple(Judge(*judge) for judge in header["judges"]),
    )


class Annex(NamedTuple):
    """A run's text columns that its id does not cover, compressed, and their hash."""

    digest: str
    data: bytes


def encode_annex(run: Run) -> Annex | None:
    """A JSON object with one key for each column, so that later versions can add others."""
    columns: dict[str, object] = {}
    if run.rubrics is not None:
        columns["rubrics"] = run.rubrics.str.join("\0").item()
    if run.tags:
        columns["tags"] = {name: run.tags[name].str.join("\0").item() for name in sorted(run.tags)}
    if not columns:
        return None
    raw = json.dumps({"run": run.id, **columns}).encode()
    return Annex(_digest([raw]), zstd.compress(raw, level=1))


def with_annex(run: Run, digest: str, data: bytes) -> Run | None:
    """The run with its stored annex, or None if the bytes do not have this hash."""
    raw = _decompressed(data)
    if _digest([raw]) != digest:
        return None
    columns = json.loads(raw)
    return replace(
        run,
        rubrics=_split(columns["rubrics"]) if "rubrics" in columns else None,
        tags={name: _split(values) for name, values in columns.get("tags", {}).items()},
    )


def _decompressed(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except zstd.ZstdError:
        return b""


def _split(joined: str) -> pl.Series:
    return pl.Series([joined]).str.split("\0")[0]  # type: ignore[no-any-return]
