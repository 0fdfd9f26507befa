import os
import uuid

import pytest


@pytest.fixture
def postgresql():
    """The URL of an empty schema on a real server."""
    server = os.environ.get("OLOPROOF_TEST_POSTGRES")
    if not server:
        missing = pytest.fail if os.environ.get("OLOPROOF_REQUIRE_SERVICES") else pytest.skip
        missing("OLOPROOF_TEST_POSTGRES names no server; `source .ci/postgres` starts one")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, folder):
    """The URL of an empty store of each lasting kind."""
    if request.param == "sqlite":
        return f"sqlite:///{folder}/shared"
    return request.getfixturevalue("postgresql")
