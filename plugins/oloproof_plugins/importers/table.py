"""Tables: one row for each case and one column for each criterion, with content beside them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import polars as pl

from oloproof_core import Imported, ImportOptions, Source, hookimpl, kit
from oloproof_core.kit import Table, counted, option
from oloproof_plugins.importers import _table_names as names
from oloproof_plugins.importers._table_cases import (
    check_filled_down,
    check_ids_differ,
    counts_rows,
    id_column,
    id_fields,
    text_of,
    without_content,
)
from oloproof_plugins.importers._table_criteria import Column, Criteria
from oloproof_plugins.importers._table_totals import cases_end
from oloproof_plugins.importers._table_values import values_of

_LARGE_BYTES = 8 * 1024**2
_JUDGE_COLUMNS = {
    **dict.fromkeys(("judge_model", "judge_name", "grader", "grader_model"), "judge"),
    "grader_version": "judge_version",
}
_KINDS = {
    "pass_fail": "pass/fail",
    "score": "score",
    "amount": "amount",
    "preference": "preference",
}
_VALUE_COLUMNS = {
    "pass_fail": "passed",
    "score": "score",
    "amount": "score",
    "preference": "preferred",
}


@hookimpl(trylast=True)
def oloproof_recognise(source: Source) -> bool:
    """Whether it is a table. Any other importer that takes it goes first."""
    name = source.name.lower().removesuffix(".gz")
    match kit.table_format(source):
        case "csv" if name.endswith((".csv", ".tsv")):
            return True
        case "json" if name.endswith((".jsonl", ".ndjson")):
            return True
        case "csv":
            headers = kit.table_columns(source)
            return any(names.is_id(h) or names.is_content(h) or _is_of_scores(h) for h in headers)
        case "json" if not source.opening.startswith("["):
            # One object over several lines is some tool's document, and no row.
            first, _, rest = source.opening.partition("\n")
            return first.rstrip().endswith("}") and (
                rest.lstrip().startswith("{") or any(map(names.is_id, kit.table_columns(source)))
            )
        case found:
            return found is not None


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read the ids, the numbers and the named tags, and nothing else."""
    # Inputs are often most of a large file, and are needed only for want of an id.
    headers = kit.table_columns(source) if source.size > _LARGE_BYTES else []
    ids = list(filter(names.is_id, headers)) if kit.table_format(source) != "csv" else []
    table, unread = _read(source, options, names.is_content if ids else names.is_output)
    if any(header not in table.frame or counts_rows(table.frame[header]) for header in ids):
        table, unread = _read(source, options, names.is_output)
    if any(map(_is_of_scores, table.frame.columns)):
        whole = kit.read_table(source, sheet=options.sheet) if unread else table
        return kit.as_scores(source, whole, options)
    if table.frame.is_empty():
        raise source.error("it has no rows with scores. Check that the evaluation ran.")
    if _is_by_column(source, table):
        raise source.error(
            "it holds one object with a key for each column. Write an object for each row: in "
            'pandas, to_json(orient="records").'
        )
    end = cases_end(table.frame)
    notes = [
        f"Left out {table.place(row)}: it is a total or an average."
        for row in range(end, table.frame.height)
    ]
    imported = _import(source, table._replace(frame=table.frame.head(end)), options, unread)
    return replace(imported, notes=[*imported.notes, *notes])


def _read(
    source: Source, options: ImportOptions, unwanted: Callable[[str], bool]
) -> tuple[Table, list[str]]:
    """The table without the unwanted columns that no option names, and their headers."""
    unread: dict[str, None] = {}
    keys = [options.case_id, options.system, options.repeat, options.cluster]
    keys += [*options.tags, *options.metrics, *options.amounts, *options.scales]
    named = [names.plain(key) for key in keys if key]

    @cache
    def skip(header: str) -> bool:
        # A named key may lie inside this column, or be the last part of its name.
        name = names.plain(header)
        is_named = any(key.startswith(name) or name.endswith(key) for key in named)
        if unwanted(header) and not is_named and not (options.tags and name in ("input", "inputs")):
            unread[header] = None
        return header in unread

    return kit.read_table(source, sheet=options.sheet, skip=skip), list(unread)


def _is_by_column(source: Source, table: Table) -> bool:
    """Whether it is JSON as pandas writes by default, in which the one id is a whole column."""
    if table.frame.height > 1 or kit.table_format(source) != "json":
        return False
    ids = filter(names.is_id, kit.table_columns(source))
    return any(h not in table.frame or str(table.frame[h][0]).startswith("[") for h in ids)


def _is_of_scores(header: str) -> bool:
    """Whether only a scores file has this column. A misspelt `criterion` counts."""
    name = names.plain(header)
    return name in ("score_min", "score_max") or re.fullmatch(r"crit[a-z]{0,3}on", name) is not None


def _import(source: Source, table: Table, options: ImportOptions, unread: list[str]) -> Imported:
    frame = table.frame
    layout = _named_columns(source, table, options)
    if "case_id" not in layout:
        layout["case_id"] = id_column(
            source, table, {layout.get("system", "\0"), layout.get("repeat", "\0")}
        )
    keep = options.free_text == "keep"
    shared = {
        role: without_content(frame[header], keep=keep and role in ("case_id", "repeat"))
        for role, header in layout.items()
    }
    if shared["case_id"].has_nulls():
        raise source.error(
            f"{kit.shown_name(layout['case_id'])} is blank, and identifies the case. Fill it in, "
            f"or name another column with {option('case_id', 'KEY')}.",
            table.place(shared["case_id"].is_null().arg_true()[0]),
        )
    for role in shared.keys() - {"case_id", "repeat"}:
        check_filled_down(source, table, shared[role].alias(layout[role]))
    judges = _judges(frame, options)
    criteria = Criteria(source, table, options)
    for place, header in enumerate(frame.columns):
        also_scored = kit.criterion_meant(header, options.metrics)
        if also_scored or not (
            header in layout.values() or names.is_index(header, place) or header in judges.values()
        ):
            criteria.add(header)
    identity = pl.DataFrame(
        {role: shared[role] for role in ("case_id", "system", "repeat") if role in shared}
    )
    check_ids_differ(source, table, identity, [*criteria.others, *criteria.content], options)
    if not criteria.columns:
        raise source.error(_no_criteria(criteria))
    columns = list(criteria.columns.values())
    size, systems = frame.height, shared.pop("system", None)
    if size * len(columns) > kit.MAX_ROWS:
        raise source.error(f"with a row for each case and criterion, {kit.TOO_MANY_ROWS}")
    shared |= {role: frame[header] for role, header in judges.items()}
    if options.judge and "judge" not in judges:
        shared["judge"] = pl.repeat(options.judge, size, eager=True)
    notes = _notes(layout, criteria, unread, keep)
    layout["metrics"] = ", ".join(criteria.columns)
    if options.metrics:
        others = filter(kit.is_showable, [*criteria.others, *unread])
        layout["passed over"] = ", ".join(map(kit.criterion_name, others))
    layout["verdicts"] = ", ".join(c.name for c in columns if c.values.kind == "verdict")
    for name, (low, high) in criteria.likely_scales.items():
        layout[f"likely scale of {name}"] = f"{low} {high}"
    if table.sheet is not None:
        layout["sheet"] = table.sheet if kit.is_showable(table.sheet) else ""
    return Imported(
        pl.concat(
            [_rows(shared, column) for column in columns], how="diagonal_relaxed", rechunk=False
        ),
        lambda index: table.place(index % size),
        notes=notes,
        left_out=criteria.left_out,
        unscaled=criteria.likely_scales,
        id_fields=id_fields(frame, unread),
        layout=layout,
        systems=None if systems is None else pl.concat([systems] * len(columns)),
    )


def _named_columns(source: Source, table: Table, options: ImportOptions) -> dict[str, str]:
    """The header that each option names, under its column in a scores file."""
    headers, found = table.frame.columns, {}
    keys = {role: getattr(options, role) for role in ("case_id", "system", "repeat", "cluster")}
    for role, key in (keys | {f"tag_{key}": key for key in options.tags}).items():
        if key is None:
            continue
        nested = [header for header in headers if header.endswith(f".{key}")]
        if header := kit.criterion_meant(key, headers) or (nested[0] if len(nested) == 1 else None):
            found[role] = header
        elif role in keys:  # One run's tags are enough.
            hint = kit.suggest(key, filter(kit.is_showable, headers))
            raise table.header_error(
                source, f"it has no column {kit.shown_name(key)} for {option(role)}. {hint}"
            )
    return found


def _judges(frame: pl.DataFrame, options: ImportOptions) -> dict[str, str]:
    """Columns that name the judge, so that a change of judge cannot pass for a gain."""
    found = {}
    for header in frame.columns:
        role = _JUDGE_COLUMNS.get(name := names.plain(header), name)
        if role in ("judge", "judge_version") and not kit.criterion_meant(header, options.metrics):
            is_text = role == "judge_version" or values_of(frame[header]).kind == "text"
            distinct = text_of(frame[header]).drop_nulls().unique()
            if is_text and len(distinct) <= 10 and all(map(kit.is_showable, distinct)):
                found[role] = header
    return found


def _rows(shared: dict[str, pl.Series], column: Column) -> pl.DataFrame:
    values = column.values
    cells = (
        values.numbers == 1
        if column.kind == "pass_fail" and values.numbers is not None
        else values.cells
    )
    rows = pl.DataFrame(shared).with_columns(criterion=pl.lit(column.name))
    if values.kind == "blank":
        cells = cells.cast(pl.Boolean if column.scale is None else pl.Float64)
    if column.scale:
        low, high = (pl.lit(end, pl.Float64) for end in column.scale)
        rows = rows.with_columns(score_min=low, score_max=high)
    return rows.with_columns(cells.alias(_VALUE_COLUMNS[column.kind]))


def _no_criteria(criteria: Criteria) -> str:
    scales = [("scales", name, *scale) for name, scale in criteria.likely_scales.items()]
    remedy = kit.retry(*scales[:5]) if scales else f"Name one with {option('metrics', 'KEY')}."
    return " ".join(
        [
            "no column holds verdicts, scores from 0 to 1 or amounts.",
            *list(criteria.left_out.values())[:5],
            remedy,
        ]
    )


def _notes(layout: dict[str, str], criteria: Criteria, unread: list[str], keep: bool) -> list[str]:
    def listed(headers: list[str]) -> str:
        return ", ".join(sorted(headers)[:12]) + ", ..." * (len(headers) > 12)

    def said(header: str) -> str:
        return header.strip() if header and kit.is_showable(header) else "an unnamed column"

    hashed = names.is_content(layout["case_id"]) and not keep
    parts = [f"cases by {'a hash of ' * hashed}{said(layout['case_id'])}"]
    parts += [
        f"{title} by {said(layout[role])}"
        for role, title in {"system": "systems", "repeat": "tries", "cluster": "clusters"}.items()
        if role in layout
    ]
    for kind, title in _KINDS.items():
        if found := [column.name for column in criteria.columns.values() if column.kind == kind]:
            parts.append(f"{title}: {listed(found)}")
    notes = [f"Read as a table, with {'; '.join(parts)}."]
    content = {names.plain(header.partition(".")[0]) for header in (*unread, *criteria.content)}
    unused = [listed(list(filter(kit.is_showable, content)))] if content else []
    others = [h for h in criteria.others if kit.criterion_name(h) not in criteria.left_out]
    if shown := [header.strip() for header in others if header and kit.is_showable(header)]:
        unused.append(listed(shown))
    if len(others) > len(shown):
        unused.append(counted(len(others) - len(shown), "other column"))
    if criteria.blank:
        unused.append(f"the empty {listed(criteria.blank)}")
    if unused:
        notes[0] += f" Left out: {'; '.join(unused)}."
    if any(map(kit.is_hashed_id, criteria.columns)):
        notes.append(
            "A header that reads as a sentence is shown as a hash. Shorten it, or name it with "
            f"{option('metrics', 'KEY')}."
        )
    return [*notes, *criteria.left_out.values()]
