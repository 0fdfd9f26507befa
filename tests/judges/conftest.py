import pytest

from judges.support import Project, alternating


@pytest.fixture
def project(oloproof):
    return Project(oloproof)


@pytest.fixture
def truth(project):
    """What people would say of the stored run `run`, whose judge is always right."""
    verdicts = alternating()
    project.add("run", verdicts)
    return verdicts


@pytest.fixture
def validated(project, truth):
    project.label("run", truth)
    assert project.validate()["validated"]
