"""Loads a real `oloproof serve` on loopback. Exits 1 if a target is missed."""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from itertools import cycle
from pathlib import Path

import httpx

from inputs import write_pair
from oloproof_core import RunStore
from timing import OLOPROOF, VERDICTS, in_turns, serving, timed

CLIENTS, UPLOADS_EACH = 20, 5
STORE = "store"


def connect(address: str) -> httpx.Client:
    return httpx.Client(base_url=address, timeout=120, trust_env=False)


def upload(client: httpx.Client, paths: Sequence[Path]) -> httpx.Response:
    fields = zip(("baseline", "candidate", "policy"), paths, strict=False)
    files = {field: (path.name, path.read_bytes()) for field, path in fields}
    return client.post("/reports", files=files).raise_for_status()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def example_against_the_command(client: httpx.Client) -> bool:
    timed(OLOPROOF, "init", "--example", "second-opinion", ".")()
    paths = [Path(name) for name in ("before.csv", "after.csv", "release.yaml")]
    arguments = ["scores", "import", *paths[:2], "--policy", paths[2], "--json", "--store", "own"]
    command = in_turns(timed(OLOPROOF, *arguments, statuses=VERDICTS), rounds=5)[0].seconds
    first, *later = (seconds(upload, client, paths) for _ in range(10))
    median = statistics.median(later)
    print(
        f"The example: the command {command:.3f} s; the first upload {first:.3f} s "
        f"({first / command:.2f} of it); later ones {median:.3f} s ({median / command:.2f})"
    )
    return max(first, median) < command / 2


def many_clients(client: httpx.Client) -> bool:
    pairs = [write_pair(Path(), 150, seed=seed) for seed in range(CLIENTS * UPLOADS_EACH)]
    before, start = len(RunStore(STORE).list()), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        times = list(clients.map(lambda pair: seconds(upload, client, pair), pairs))
    took, stored = time.perf_counter() - start, len(RunStore(STORE).list()) - before
    print(
        f"{CLIENTS} clients: {len(pairs)} uploads in {took:.1f} s with no error, the slowest "
        f"{max(times):.2f} s; {stored} of {2 * len(pairs)} runs stored"
    )
    return stored == 2 * len(pairs)


def pages_during_a_large_upload(client: httpx.Client) -> bool:
    pair = write_pair(Path(), 500_000)
    report = upload(client, write_pair(Path(), 150)).headers["Content-Location"]
    pages, times = cycle(["/", "/runs", "/label", "/judges", report]), []

    def visit(page: str) -> None:
        client.get(page, headers={"Accept": "text/html"}).raise_for_status()

    with ThreadPoolExecutor(1) as uploader:
        large = uploader.submit(seconds, upload, client, pair)
        while not large.done():
            times.append(seconds(visit, next(pages)))
            time.sleep(0.02)
    took = large.result()
    print(
        f"Two files of a million rows: {took:.1f} s. Meanwhile {len(times)} pages answered, the "
        f"median in {statistics.median(times):.3f} s and the slowest in {max(times):.3f} s "
        f"({max(times) / took:.2f} of the upload)"
    )
    return max(times) < took / 4


def main() -> None:
    checks = (example_against_the_command, many_clients, pages_during_a_large_upload)
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        serving("--store", STORE) as address,
        connect(address) as client,
    ):
        missed = [check.__name__ for check in checks if not check(client)]
    if missed:
        raise SystemExit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
