"""Which case each row of a table is, and whose try at it."""

from itertools import combinations

import polars as pl

from oloproof_core import ImportOptions, OloproofError, Source, hashed_id, kit
from oloproof_core.kit import Table, is_showable, option, quote_name, retry
from oloproof_plugins.importers import _table_names as names

_SAMPLED = 200
_MOST_TRIED = 12


def text_of(cells: pl.Series) -> pl.Series:
    """Any column as trimmed text, which is null where it is empty."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = pl.Series(map(kit.as_text, cells.to_list()), dtype=pl.String)
    elif cells.dtype.is_float():
        cells = cells.fill_nan(None)
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def without_content(cells: pl.Series, *, keep: bool = False) -> pl.Series:
    """A column of names. Sentences are hashed, and so is all of an input or output column."""
    texts = text_of(cells)
    if names.is_content(cells.name):
        return texts if keep else _hashed(texts)
    hidden = (kit.reads_as_sentence(texts) | (texts.str.len_bytes() > 512)).fill_null(False)
    if keep or not hidden.any():
        return texts
    return texts.clone().scatter(hidden.arg_true(), _hashed(texts.filter(hidden)))


def _hashed(texts: pl.Series) -> pl.Series:
    if texts.str.contains(r"[\r\u0080-\U0010ffff]").any():
        texts = texts.str.replace_many(["\r\n", "\xa0"], ["\n", " "]).str.normalize("NFC")
    return pl.Series([text and hashed_id(text) for text in texts.to_list()], dtype=pl.String)


def id_column(source: Source, table: Table, taken: set[str]) -> str:
    """The column that identifies a case, where the user named none."""
    frame = table.frame
    free = [header for header in frame.columns if header not in taken]
    inputs = sorted(
        (h for h in free if names.input_rank(h) is not None and frame[h].count()),
        key=lambda h: names.input_rank(h) or 0,
    )
    usual = [h for h in free if names.plain(h) == "case_id"] or list(filter(names.is_id, free))
    ids = [
        header
        for header in usual
        if not (len(usual) > 1 or inputs) or not counts_rows(frame[header])
    ]
    if len(ids) > 1 and len({frame[header].n_unique() for header in ids}) > 1:
        fewest = min(ids, key=lambda header: frame[header].n_unique())
        most = max(ids, key=lambda header: frame[header].n_unique())
        raise source.error(
            f"both {quote_name(most)} and {quote_name(fewest)} could identify a case, and they "
            f"differ. Name the one that does. If rows with one {quote_name(fewest)} are related, "
            f"say so too. {retry(('case_id', most), ('cluster', fewest))}"
        )
    # `id` is often new in each run, so a more telling name goes first.
    ids.sort(key=lambda header: (names.plain(header) in ("id", "uid", "uuid"), header))
    lesser = [h for h in free if names.is_lesser_id(h) or names.is_index(h, frame.columns.index(h))]
    for found in (ids, inputs, usual):
        if found:
            return found[0]
    for header in lesser:
        if (
            frame[header].dtype == pl.String
            and frame[header].cast(pl.Int64, strict=False).has_nulls()
        ):
            return header
    raise _no_id(source, table, free)


def counts_rows(cells: pl.Series) -> bool:
    """Whether it holds the numbers from 0 or 1 up, in whatever order."""
    if not text_of(cells.head(1)).str.contains(r"^(0|[1-9]\d*)(\.0)?$").all():
        return False
    numbers = text_of(cells).drop_nulls().str.strip_suffix(".0").cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.min() not in (0, 1):
        return False
    return bool(numbers.max() == numbers.n_unique() - (numbers.min() == 0))


def _no_id(source: Source, table: Table, free: list[str]) -> OloproofError:
    if any(kit.is_value(header) for header in free):
        return table.header_error(source, "found no header row that names a case's id. Add one.")
    frame = table.frame
    unique = [
        header
        for header in free
        if header
        and is_showable(header)
        and not names.is_output(header)
        and frame[header].dtype in (pl.String, pl.Int64)
        and not frame[header].has_nulls()
        and frame[header].is_unique().all()
        and not text_of(frame[header]).str.contains(r"^-?\d*[.,]\d+$").any()
    ]
    remedy = (
        f"{quote_name(unique[0])} differs in every row. If it means the same case in every run, "
        f"name it. {retry(('case_id', unique[0]))}"
        if unique
        else f"Add one, or name it with {option('case_id', 'KEY')}."
    )
    return table.header_error(
        source,
        "no column has a usual name for a case's id or input, such as case_id, id or question. "
        f"{remedy}",
    )


def id_fields(frame: pl.DataFrame, unread: list[str]) -> dict[str, frozenset[str]]:
    """Hashes of the first values of each column that could identify a case."""
    first = frame.head(_SAMPLED).to_dict() | dict.fromkeys(unread, pl.Series(dtype=pl.String))
    return {
        header: frozenset(map(hashed_id, text_of(cells).drop_nulls()))
        for header, cells in first.items()
        if is_showable(header) and (names.is_id(header) or names.input_rank(header) is not None)
    }


def check_filled_down(source: Source, table: Table, groups: pl.Series) -> None:
    """Merged cells hold a value in their first row alone, and the rest would be in no group."""
    filled = groups.drop_nulls()
    if (
        table.header_row
        and groups[0] is not None
        and 2 <= len(filled) <= 2 * groups.null_count()
        and not (filled == filled.shift()).any()
    ):
        raise source.error(
            f"{kit.shown_name(groups.name)} is filled in only where it changes, as merged cells "
            "are. Fill in every row. In pandas, save with merge_cells=False.",
            table.place(groups.is_null().arg_true()[0]),
        )


def check_ids_differ(
    source: Source, table: Table, keys: pl.DataFrame, others: list[str], options: ImportOptions
) -> None:
    """Refuse rows with the same keys, and name those of the other columns that tell them apart."""
    if (
        keys.hash_rows().n_unique() == keys.height
        or not (again := ~keys.to_struct().is_first_distinct()).any()
    ):
        return
    row = again.arg_true()[0]
    first = (keys.hash_rows() == keys.hash_rows()[row]).arg_true()[0]
    raise source.error(
        f"a second row for one case; the first is {table.place(first)}. "
        + _remedy(table.frame, keys, others, options),
        table.place(row),
    )


def _remedy(
    frame: pl.DataFrame, keys: pl.DataFrame, others: list[str], options: ImportOptions
) -> str:
    def is_usual(header: str) -> bool:
        return names.is_system(header) or names.is_repeat(header) or names.is_criterion(header)

    shown = [h for h in others if h and is_showable(h) and not names.is_output(h)]
    shown = sorted(shown, key=lambda header: not is_usual(header))[:_MOST_TRIED]
    hashes = {header: text_of(frame[header]).hash() for header in shown}

    def separates(headers: tuple[str, ...]) -> bool:
        columns = {f"by {index}": hashes[header] for index, header in enumerate(headers)}
        return keys.with_columns(**columns).hash_rows().n_unique() == keys.height

    usual = list(filter(is_usual, shown))
    tried = [*combinations(usual, 1), *combinations(usual, 2), *combinations(shown, 1)]
    if (apart := next(filter(separates, tried), None)) is None:
        return (
            "No column tells the rows apart. Remove the duplicate, or number the tries in a "
            f"column and name it with {option('repeat', 'KEY')}."
        )
    said = f"The rows differ in {' and '.join(map(quote_name, apart))}."
    if any(map(names.is_criterion, apart)):
        return (
            f"{said} If each row is one metric, this is a scores file: call its columns case_id, "
            "criterion, and score or passed."
        )
    given: list[tuple[str, str]] = []
    for header in apart:
        if names.is_repeat(header) and not (options.repeat or any(g[0] == "repeat" for g in given)):
            given.append(("repeat", header))
        elif names.is_system(header) and not options.system:
            systems = without_content(frame[header]).drop_nulls().unique(maintain_order=True)
            given.append(("system", header))
            given += [("select", name) for name in systems.head(0 if options.select else 2)]
        elif hashes[header].is_unique().all():
            return f"{said} If that identifies a case, name it. {retry(('case_id', header))}"
        else:
            return (
                f"{said} If that numbers tries at a case, give {option('repeat', header)}. If it "
                f"names the system, give {option('system', header)}."
            )
    return f"{said} {retry(*given)}"
