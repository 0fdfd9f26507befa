"""Ragas's results, saved from `evaluate(...).to_pandas()` or by an experiment."""

import re

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._records import column_names, workbook_columns

_SYSTEMS = {"model", "system", "variant", "config", "method", "strategy", "pipeline", "experiment"}
_HUMAN_TURN = re.compile(r"""type['"]: ?['"]human""")
FRACTION = re.compile(
    r"(llm_|non_llm_|id_based_|nv_)?context_(precision|recall|entity_recall|utilization|relevan)\w*"
    r"|faithfulness(_with_hhem)?|answer_(relevancy|correctness|similarity|accuracy)|nv_accuracy"
    r"|(nv_)?response_groundedness|(semantic|non_llm_string)_similarity|factual_correctness"
    r"|noise_sensitivity\w*|topic_adherence|tool_call_(accuracy|f1)|quoted_spans_alignment"
    r"|(bleu|rouge|chrf|summary|data_compare)_score"
)
ONE_TO_FIVE = re.compile(
    r"(domain_specific|instance|instance_specific)_rubrics|rubrics_score_with(out)?_reference"
)
BY_CODE = re.compile(
    r"(non_llm|id_based)_\w+|(bleu|rouge|chrf|data_compare)_score|exact_match|string_present"
    r"|tool_call_(accuracy|f1)|quoted_spans_alignment"
)
LOWER_IS_BETTER = re.compile(r"noise_sensitivity\w*|harmfulness|maliciousness")
_BUILT_IN = (FRACTION, ONE_TO_FIVE, BY_CODE, LOWER_IS_BETTER)


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether the table has Ragas's columns. One that holds several systems is a plain table."""
    names = column_names(source) or workbook_columns(source, (b"user_input", b"contexts"))
    if not names or names & _SYSTEMS:
        return False
    if "MetricResult(value=" in source.opening or {"question", "contexts"} <= names:
        return True
    bases = set(map(base_name, names))
    if "user_input" not in names:
        return "question" in names and "noise_sensitivity" in bases
    return (
        bool(names & {"retrieved_contexts", "reference_contexts", "reference", "rubrics"})
        or any(pattern.fullmatch(base) for base in bases for pattern in _BUILT_IN)
        or _HUMAN_TURN.search(source.opening) is not None
    )


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one evaluation's samples."""
    from oloproof_plugins.importers._ragas_import import import_file

    return import_file(source, options)


def base_name(metric: str) -> str:
    """A metric's name without its mode."""
    return metric.partition("(")[0]
