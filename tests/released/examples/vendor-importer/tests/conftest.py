from pathlib import Path

import pytest

from oloproof_core.testing import installed


@pytest.fixture(autouse=True, scope="session")
def entry_points():
    """The tests see what pyproject.toml declares, whether or not pip has installed it."""
    with installed(Path(__file__).parents[1]):
        yield
