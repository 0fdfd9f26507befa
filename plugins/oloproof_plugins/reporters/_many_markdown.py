"""A ranking and a trend as Markdown."""

from collections.abc import Iterable, Sequence

from oloproof_core import Ranking, Trend, wording
from oloproof_plugins.reporters.markdown import _table, _text


def ranking_markdown(ranking: Ranking) -> str:
    """The answers, and a table of the systems."""
    words = wording.ranking
    blocks = [
        f"## {words.QUESTION}",
        _text(" ".join(words.answers(ranking))),
        f"On {_text(words.scope(ranking))}",
        _table(words.table(ranking)),
    ]
    return _page(blocks, [words.how_to_read(ranking), *words.asides(ranking)], ranking)


def trend_markdown(trend: Trend) -> str:
    """The answers, and a table of the runs for each criterion."""
    words = wording.trend
    blocks = [f"## {words.QUESTION}", _text(" ".join(words.answers(trend)))]
    for metric in trend.metrics:
        blocks += [
            f"**{_text(metric.criterion)}**: {_text(words.headline(metric))}",
            _table(words.table(metric)),
            _bullets(map(_text, [*words.findings(metric), *words.cases(metric, 20)])),
        ]
    return _page(blocks, [words.how_to_read(trend), *trend.notes], trend)


def _page(blocks: Sequence[str], notes: Sequence[str], result: Ranking | Trend) -> str:
    judges = (f"**{_text(wording.judge_title(j))}**: {_text(j.summary)}" for j in result.judges)
    closing = ["## Can you trust the judge?", _text(result.judge_answer), _bullets(judges)]
    asides = (f"Note: {_text(note)}" for note in notes)
    return "\n\n".join(filter(None, [*blocks, *asides, *closing * bool(result.judges)])) + "\n"


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
