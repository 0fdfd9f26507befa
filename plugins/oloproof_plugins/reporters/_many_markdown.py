"""A ranking and a trend as Markdown."""

from collections.abc import Iterable, Sequence

from oloproof_core import Ranking, Trend, wording
from oloproof_plugins.reporters.markdown import escaped, pipe_table


def ranking_markdown(ranking: Ranking) -> str:
    """The answers, and a table of the systems."""
    words = wording.ranking
    blocks = [
        f"## {words.QUESTION}",
        escaped(" ".join(words.answers(ranking))),
        f"On {escaped(words.scope(ranking))}",
        pipe_table(words.table(ranking)),
    ]
    return _page(blocks, [words.how_to_read(ranking), *words.asides(ranking)], ranking)


def trend_markdown(trend: Trend) -> str:
    """The answers, and a table of the runs for each criterion."""
    words = wording.trend
    blocks = [f"## {words.QUESTION}", escaped(" ".join(words.answers(trend)))]
    for metric in trend.metrics:
        blocks += [
            f"**{escaped(metric.criterion)}**: {escaped(words.headline(metric))}",
            pipe_table(words.table(metric)),
            _bullets(map(escaped, [*words.findings(metric), *words.cases(metric, 20)])),
        ]
    return _page(blocks, [words.how_to_read(trend), *trend.notes], trend)


def _page(blocks: Sequence[str], notes: Sequence[str], result: Ranking | Trend) -> str:
    judges = (f"**{escaped(wording.judge_title(j))}**: {escaped(j.summary)}" for j in result.judges)
    closing = ["## Can you trust the judge?", escaped(result.judge_answer), _bullets(judges)]
    asides = (f"Note: {escaped(note)}" for note in notes)
    return "\n\n".join(filter(None, [*blocks, *asides, *closing * bool(result.judges)])) + "\n"


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
