"""How promptfoo's files open."""

from oloproof_core import Source
from oloproof_plugins.importers._opening import opening_object

ROW_KEYS = {"gradingResult", "namedScores", "promptIdx", "testIdx"}


def is_promptfoo(source: Source) -> bool:
    """Whether the file opens like any of the layouts."""
    opening = opening_object(source)
    if "evalId" in opening or opening.keys() & ROW_KEYS:
        return True
    summary = inner if isinstance(inner := opening.get("results"), dict) else opening
    if summary.get("version") not in (1, 2, 3):
        return False
    match summary.get("results") or summary.get("prompts"):
        case [{"prompt": {"raw": _}} | {"gradingResult": _} | {"raw": _}, *_]:
            return True
    return summary is not opening and isinstance(summary.get("results"), list)
