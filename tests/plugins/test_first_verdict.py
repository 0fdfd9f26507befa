"""docs/first-verdict.md, followed as a reader would."""

import shlex
import shutil
from pathlib import Path

from test_docs import TABLES


def test_the_first_verdict(oloproof, follow, folder):
    shutil.copytree(TABLES, folder, dirs_exist_ok=True)
    follow("first-verdict.md", lambda line: oloproof(*shlex.split(line)[1:]).out)
    assert Path("release.yaml").read_text() == (TABLES / "release.yaml").read_text()
    assert len(Path("changes.csv").read_text().splitlines()) == 201
