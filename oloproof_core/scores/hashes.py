"""Hashes that stand in for content, such as a question or a rubric."""

import hashlib
import json
import re

_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
HASHED = r"h[0-9a-f]{20}"


def hashed_id(value: object) -> str:
    """An id for any JSON-able value: the same on every machine and in every version."""
    return "h" + hashlib.sha256(_canonical_json(value).encode()).hexdigest()[:20]


def is_hashed_id(case_id: str) -> bool:
    """Whether `hashed_id` made this id. A group's name and a slash may come before the hash."""
    return re.fullmatch(HASHED, case_id.rpartition("/")[2]) is not None
