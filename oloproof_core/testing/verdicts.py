"""How a check fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from oloproof_core import registry
from oloproof_core.errors import OloproofError


def require(holds: object, fault: str) -> None:
    __tracebackhide__ = True
    if not holds:
        raise AssertionError(fault)


@contextmanager
def checking(kind: str, name: str) -> Iterator[registry.Plugin]:
    """Load the plugin, and give every fault found within as a failed assertion that names it."""
    require(
        name in registry.names(kind),
        f"No {kind} '{name}' is installed. Declare it under [project.entry-points."
        f'"oloproof.{kind}s"] in pyproject.toml, and run `pip install -e .` again.',
    )
    try:
        yield registry.load(kind, name)
    except (AssertionError, OloproofError) as error:
        raise AssertionError(f"The {kind} '{name}' does not conform: {error}") from error
