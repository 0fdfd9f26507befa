"""Tells content from names, and keeps content out of a run."""

import polars as pl

from oloproof_core._util.limits import MAX_NAME_LENGTH
from oloproof_core.errors import quote_name
from oloproof_core.interface import option
from oloproof_core.scores.cells import Cells, Names
from oloproof_core.scores.columns import TAG
from oloproof_core.scores.imported import FreeText

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SENTENCE = "|".join(
    (
        r"""\?["'”»)\]]*(\s|$)|[\uff1f؟¿]""",  # A question. An address with a query is none.
        r"[\n\r\u2028\u2029]",
        r"^(\S+\s+){8}\S",
    )
)
_LONGEST_UNSPACED_NAME = 19
_LONGEST_SHOWN = 64


def reads_as_sentence(texts: pl.Series) -> pl.Series:
    """A question, a line break, over eight words, or 20 characters of a script without spaces."""
    found = texts.str.contains(r"[^!->@-~]")  # Most ids are one plain token, and end here.
    if not found.any():
        return found
    found = texts.str.contains(_SENTENCE)
    if texts.str.contains(r"[^\x00-\x7f]").any():
        found |= texts.str.count_matches(f"[{_UNSPACED}]") > _LONGEST_UNSPACED_NAME
    return found


def is_showable(name: str) -> bool:
    """Whether a header, a sheet's name or the like may appear in a message."""
    return (
        len(name) <= _LONGEST_SHOWN
        and name.isprintable()
        and not reads_as_sentence(pl.Series([name])).item()
    )


def shown_name(name: str) -> str:
    """The name in quotes, unless it may be content that strayed into its place."""
    return quote_name(name) if is_showable(name) else "(not shown)"


def names_without_content(
    cells: Cells, column: str, choice: FreeText | None, *, required: bool = False
) -> Names:
    """A column of names, in which a sentence is hashed, kept or refused as the user chose."""
    names = cells.coded(column, blanks=not required)
    if column not in cells.frame and not required:
        return names
    sentences = reads_as_sentence(names.values)
    if column == "criterion":
        # Importers make one word of a metric's name, which is long in some scripts.
        sentences &= names.values.str.contains(r"\W")
    if choice != "keep" and sentences.any():
        if choice is None:
            cells.refuse(
                names.where(sentences).nonzero()[0][:1],
                f"{column} reads as a sentence, which would reach reports, the store and the "
                f"judges file. Give {option('free_text', 'hash')} to replace each such value with "
                f"a hash, or {option('free_text', 'keep')} if they hold nothing private.",
            )
        names = names.hashed(sentences)
    if column.startswith(TAG) or column == "system":
        names = names.hashed(names.values.str.len_chars() > MAX_NAME_LENGTH)
    return cells.checked(column, names, required=required)
