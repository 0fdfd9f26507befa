"""MLflow's GenAI evaluations: `result_df`, `search_traces()` or traces as JSON Lines."""

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._records import column_names


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether these are MLflow's traces."""
    names = column_names(source)
    if "info" in names:
        return '"trace_location"' in source.opening
    return "trace_id" in names and (
        bool(names & {"client_request_id", "trace_metadata", "assessments"})
        or ("trace" in names and "trace_location" in source.opening)
        or any(name.endswith("/value") for name in names)
    )


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one evaluation's traces."""
    from oloproof_plugins.importers._mlflow_import import import_file

    return import_file(source, options)
