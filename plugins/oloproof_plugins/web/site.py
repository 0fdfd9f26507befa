"""What one server works with: its store, its judges file and its threads."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request

from oloproof_core import LabelSample, OloproofError, Run, RunStore
from oloproof_core.kit import Inputs, RunInfo, is_absent

T = TypeVar("T")

_REPORTS_AT_ONCE = 2
_SAMPLES_KEPT = 4


class Site:
    def __init__(self, store: str | None, judges: str, case_url: str | None = None) -> None:
        if case_url is not None and not (
            case_url.startswith(("http://", "https://")) and "{case_id}" in case_url
        ):
            raise OloproofError(
                "--case-url must start with http:// or https:// and hold {case_id}."
            )
        RunStore(store).list()  # A store that cannot be used is refused now, with its own message.
        self.store = _DiscreetStore(store)
        self.judges = Path(judges).absolute()
        self.case_link = _linker(case_url) if case_url else None
        """From a case's id and its run's name to its address in the eval tool."""
        # Drawing a sample ranks every case, which is too slow to repeat for each key pressed.
        self.sample = lru_cache(_SAMPLES_KEPT)(self._draw)
        self._reports = CapacityLimiter(_REPORTS_AT_ONCE)

    @property
    def judges_so_far(self) -> Path | None:
        """The judges file to read. There is none until the first label makes it."""
        return None if is_absent(self.judges) else self.judges

    def keep(self, inputs: Inputs) -> None:
        """Store the runs as the command would, and move any that it held to the top of Runs."""
        inputs.save(self.store)
        self.store.touch(*inputs.runs)

    async def in_turn(self, work: Callable[[], T]) -> T:
        """Heavy work queues for a few threads, which bounds memory and leaves pages answering."""
        return await to_thread.run_sync(work, limiter=self._reports)

    def explain(self, error: Exception) -> str:
        """The command's own message, without the place of the judges file."""
        return str(error).replace(str(self.judges), "the judges file")

    def _draw(self, runs: tuple[str, ...], criterion: str, size: int) -> LabelSample:
        return LabelSample(runs, criterion, size, store=self.store, judges=self.judges)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def _linker(pattern: str) -> Callable[..., str]:
    def link(case_id: str, run: str, run_id: str) -> str:
        # Quoting leaves no brace, so a value cannot pass for a placeholder.
        in_run = pattern.replace("{run}", quote(run, safe="")).replace("{run_id}", run_id)
        return in_run.replace("{case_id}", quote(case_id, safe=""))

    return link


class _DiscreetStore(RunStore):
    """A store's failures name its path or address, so they go to the log and not to visitors."""

    def save(self, *runs: Run) -> None:
        with _logged():
            super().save(*runs)

    def record(self, run: Run) -> None:
        with _logged():
            super().record(run)

    def touch(self, *runs: Run) -> None:
        with _logged():
            super().touch(*runs)

    def touched(self) -> dict[str, datetime]:
        with _logged():
            return super().touched()

    def imports(self) -> Sequence[RunInfo]:
        with _logged():
            return super().imports()

    def load(self, info: RunInfo) -> Run:
        with _logged():
            return super().load(info)


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except OloproofError as error:
        logging.getLogger(__package__).error("%s", error)
        raise HTTPException(503, "The store cannot be used now. See the server's log.") from None
