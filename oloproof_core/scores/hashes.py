"""Hashes that stand in for content, such as a question or a rubric."""

import hashlib
import json
import re

_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
HASHED = r"h[0-9a-f]{20}"
HASHED_CHECKS = r"c[0-9a-f]{20}"
"""What follows a rubric's hash, or stands alone, for the checks that a case had to meet."""


def hashed_id(value: object) -> str:
    """An id for any JSON-able value: the same on every machine and in every version."""
    return "h" + hashlib.sha256(_canonical_json(value).encode()).hexdigest()[:20]


def hashed_checks(checks: object) -> str:
    """A hash of a case's checks. Unlike a rubric's, it does not show that a model scored it."""
    return "c" + hashed_id(checks)[1:]


def is_hashed_id(case_id: str) -> bool:
    """Whether `hashed_id` made this id. A group's name and a slash may come before the hash."""
    return re.fullmatch(HASHED, case_id.rpartition("/")[2]) is not None
