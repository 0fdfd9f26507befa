import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, folder):
    """The URL of an empty store of each lasting kind."""
    if request.param == "sqlite":
        return f"sqlite:///{folder}/shared"
    return request.getfixturevalue("postgresql")
