import math
from html.parser import HTMLParser

import polars as pl

from oloproof_core import ImportOptions, compare

MARKUP = "<script>x</script>\"'><img src=x>&amp;{{7*7}}]]>"


class Page(HTMLParser):
    """A page's elements and text, as a parser that knows nothing of the templates sees them."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._texts = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._texts.append(data)

    def find(self, tag, **wanted):
        wanted = {key.rstrip("_"): value for key, value in wanted.items()}
        return [a for name, a in self.elements if name == tag and wanted.items() <= a.items()]


def verdicts(passed, criterion="ok", prefix="case-"):
    ids = [f"{prefix}{index:03}" for index in range(len(passed))]
    return pl.DataFrame({"case_id": ids, "criterion": criterion, "passed": passed})


def moved(up=0, down=0, same=100, missing=0, **names):
    """Two runs, between which so many cases start to pass, stop passing, stay, or are lost."""
    before = [False] * up + [True] * (down + same + missing)
    after = [True] * up + [False] * down + [True] * same + [None] * missing
    return verdicts(before, **names), verdicts(after, **names)


def run_of(cases, kind="pass_fail", **tags):
    """A run with these values, or lists of tries, of any kind and with any tags."""
    cells = {
        "pass_fail": lambda value: {"passed": bool(value)},
        "preference": lambda value: {"preferred": ("baseline", "tie", "candidate")[value + 1]},
        "amount": lambda value: {"score": float(value), "score_min": 0, "score_max": math.inf},
    }[kind]
    return [
        {"case_id": f"case-{case:04}", "criterion": "ok", "repeat": repeat, **cells(value)}
        | {f"tag_{tag}": values[case] for tag, values in tags.items()}
        for case, tries in enumerate(cases)
        for repeat, value in enumerate(tries if isinstance(tries, list) else [tries])
    ]


def reported(runs, *rules, names=(), by=(), attempt=None, **settings):
    rules = [{"id": f"rule-{n}", "metric": "ok"} | rule for n, rule in enumerate(rules)]
    policy = {"require_validated_evaluators": False, "rules": rules, **settings}
    keep = ImportOptions(free_text="keep")
    return compare(
        *runs,
        policy=policy if rules else None,
        judges=None,
        names=names,
        options=keep,
        by=by,
        attempt=attempt,
    )
