"""Conformance checks for a plugin's own tests. Each raises `AssertionError` at the first fault."""

from oloproof_core.testing.importers import check_importer
from oloproof_core.testing.intervals import check_interval
from oloproof_core.testing.project import installed
from oloproof_core.testing.reporters import check_reporter
from oloproof_core.testing.rules import check_rule
from oloproof_core.testing.stores import check_store

__all__ = [
    "check_importer",
    "check_interval",
    "check_reporter",
    "check_rule",
    "check_store",
    "installed",
]
