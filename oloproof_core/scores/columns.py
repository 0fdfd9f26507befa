"""The columns of a scores file, and what to tell someone whose table has others."""

import re
from collections.abc import Sequence

from oloproof_core.errors import quote

COLUMNS = (
    "case_id",
    "criterion",
    "score",
    "passed",
    "score_min",
    "score_max",
    "judge",
    "judge_version",
    "repeat",
    "cluster",
    "better",
    "rubric",
    "preferred",
)
VALUE_COLUMNS = ("score", "passed", "preferred")
TAG = "tag_"
"""What a tag's column begins with."""
PREFERENCES = {"candidate": 1.0, "tie": 0.0, "baseline": -1.0}
_TAG_COLUMN = re.compile(rf"{TAG}[^?\x00-\x1f]{{1,64}}")
_LAYOUT = "one row per case and criterion: case_id, criterion, and score or passed"


def column_name(header: object) -> str:
    """`Case ID` and ` case_id ` are both `case_id`."""
    return re.sub(r"[\s-]+", "_", str(header).strip().lstrip("\ufeff").lower())


def is_column(name: str) -> bool:
    """Whether a scores file may have a column of this name."""
    return name in COLUMNS or (_TAG_COLUMN.fullmatch(name) is not None and name.count("_") <= 8)


def column_fault(headers: Sequence[str]) -> str | None:
    """Why a table with these headers is no scores file, if it is not."""
    names = [column_name(header) for header in headers]
    unknown = [i for i, name in enumerate(names) if not is_column(name)]
    if unknown[:1] == [0] and re.fullmatch(r"|index|unnamed:_0|level_0", names[0]):
        return (
            "its first column looks like a data frame's index. Delete it, or save with "
            "to_csv(index=False) in pandas or row.names=FALSE in R."
        )
    near = {i: _nearest(names[i]) for i in unknown[:10]}
    if "case_id" not in names and not any(near.values()):
        return f"it has no column case_id. A scores file has {_LAYOUT}."
    if unknown:
        shown = ", ".join(
            quote(re.sub(r"Unnamed: \d+", "", headers[i]).strip(), f"number {i + 1}")
            + "".join(f" (is it {n}?)" for n in match)
            for i, match in near.items()
        )
        return (
            f"unknown column {shown}. Oloproof takes ids and numbers only, so remove or rename "
            f"it. The columns are {', '.join(COLUMNS)} and {TAG}NAME."
        )
    if repeated := [name for name in names if names.count(name) > 1]:
        return f"the column {repeated[0]} occurs twice. Remove one."
    for needed in (["case_id"], ["criterion"], VALUE_COLUMNS):
        if not set(needed) & set(names):
            return f"it has no column {' or '.join(needed[:2])}. A scores file has {_LAYOUT}."
    return None


def _nearest(name: str) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(name[:40], COLUMNS, n=1, cutoff=0.75)
