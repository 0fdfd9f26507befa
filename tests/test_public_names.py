"""What is public is so on purpose: it has a docstring, and the manual shows it."""

import inspect
import re
from pathlib import Path

import pytest

import oloproof_core
from oloproof_core import kit, testing, wording

MANUAL = " ".join(p.read_text("utf-8") for p in (Path(__file__).parents[1] / "docs").rglob("*.md"))


@pytest.mark.parametrize("module", [oloproof_core, kit, wording, testing], ids=lambda m: m.__name__)
def test_public_names_are_documented(module):
    unlisted = [name for name in module.__all__ if not re.search(rf"\b{name}\b", MANUAL)]
    bare = []
    for name in module.__all__:
        found = getattr(module, name)
        members = vars(found).items() if inspect.isclass(found) else []
        for title, member in [(name, found), *((f"{name}.{k}", v) for k, v in members)]:
            member = getattr(member, "fget", None) or getattr(member, "__func__", member)
            ours = getattr(member, "__module__", "").startswith("oloproof_core")
            is_code = inspect.isfunction(member) or inspect.isclass(member)
            if ours and is_code and "._" not in title and not inspect.getdoc(member):
                bare.append(title)
        if inspect.isclass(found) and not found.__doc__:
            bare.append(name)
    assert (unlisted, bare) == ([], [])
