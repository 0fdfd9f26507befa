"""Reads what Inspect wrote. It is loaded only then, so other formats start sooner."""

from oloproof_core import ExportRows, Imported, ImportOptions, Source
from oloproof_plugins.importers._inspect_amounts import add_amounts
from oloproof_plugins.importers._inspect_cases import add_cases
from oloproof_plugins.importers._inspect_log import LogFile
from oloproof_plugins.importers._inspect_scores import Scores


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one task's log."""
    file = LogFile(source)
    if not file.samples:
        raise source.error("the log holds no samples. Run the task again with log_samples on.")
    rows = ExportRows(source, options, tool="inspect")
    samples = add_cases(rows, source, file, options)
    Scores(rows, file.log, samples).add()
    if options.amounts:
        add_amounts(rows, file, (each for tries in samples for each in tries))
    return rows.imported()
