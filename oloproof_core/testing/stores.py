"""The check of a store: round trip, repeated writes, deletion and concurrent writers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from oloproof_core.store.backend import Entry, Store
from oloproof_core.testing.verdicts import checking, require

_WRITERS = 8
_DATA = bytes(range(256)) * 1024
_DETAILS = '{"name": "naïve \'run\' 100% ? \\ 評価"}'


def check_store(url: str, *, lasting: bool = True) -> None:
    """Check the store at this URL, which must be empty and is left empty if it conforms.

    Opening the URL again must give the same runs, unless `lasting` is false.
    """
    with checking("store", url.partition("://")[0]) as plugin, plugin.blamed(AssertionError):

        def opened() -> Store:
            return plugin.call("oloproof_store", Store, url=url)  # type: ignore[type-abstract]

        first = opened()
        require(not list(first.entries()), "it must be empty when the check starts.")
        require(first.load("absent") is None, "loading an absent run must give None.")
        first.delete("absent")
        reopen = opened if lasting else lambda: first
        _check_round_trip(reopen)
        _check_concurrent_writers(reopen)


def _check_round_trip(reopen: Callable[[], Store]) -> None:
    entry, renamed, other = (
        Entry(run_id, key, _DETAILS) for run_id, key in (("a", "1"), ("a", "2"), ("b", "1"))
    )
    reopen().save([(entry, _DATA), (other, b"other")])
    store = reopen()
    found = list(store.entries())
    require(
        all(isinstance(each, Entry) for each in found) and sorted(found) == [entry, other],
        "round trip: the entries did not come back as they were saved.",
    )
    require(store.load("a") == _DATA, "round trip: the bytes did not come back as they were saved.")
    store.save([(entry._replace(details="{}"), b"later"), (renamed, b"later"), (renamed, b"")])
    require(
        sorted(store.entries()) == [entry, renamed, other] and store.load("a") == _DATA,
        "repeated writes: it must keep the first entry for an id and key, and the first bytes.",
    )
    store.delete("a")
    require(
        list(store.entries()) == [other] and (store.load("a"), store.load("b")) == (None, b"other"),
        "deletion: it must remove that run's entries and bytes, and no other's.",
    )
    store.delete("b")


def _check_concurrent_writers(reopen: Callable[[], Store]) -> None:
    shared = Entry("shared", "1", _DETAILS)
    own = [Entry(f"writer{number}", "1", _DETAILS) for number in range(_WRITERS)]
    together = Barrier(_WRITERS)

    def write(store: Store, entry: Entry) -> None:
        together.wait()
        store.save([(shared, _DATA), (entry, _DATA)])

    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(write, [reopen() for _ in own], own))
    store, expected = reopen(), [shared, *own]
    require(
        sorted(store.entries()) == expected
        and all(store.load(entry.run_id) == _DATA for entry in expected),
        "concurrent writers: a run was lost or duplicated.",
    )
    for entry in expected:
        store.delete(entry.run_id)
