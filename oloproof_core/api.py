from oloproof_core.errors import OloproofError, printable, quote, suggest
from oloproof_core.hookspecs import hookimpl
from oloproof_core.intervals import Floats, Interval, Tally
from oloproof_core.limits import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS
from oloproof_core.scores.imported import Imported, ImportOptions
from oloproof_core.scores.source import Source

__all__ = ["OloproofError", "printable", "quote", "suggest", "hookimpl", "Floats", "Interval", "Tally", "MAX_FILE_BYTES", "MAX_ROWS", "TOO_LARGE", "TOO_MANY_ROWS", "Imported", "ImportOptions", "Source"]
