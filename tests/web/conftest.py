import pytest

from web.support import started


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so tests that label give their criteria names of their own."""
    case_url = "https://evals.example/cases/{case_id}"
    with started(tmp_path_factory.mktemp("server"), "--case-url", case_url) as running:
        yield running
