"""The fields of an Inspect log that the importer needs, from either of its formats."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

from msgspec import Struct, field

from oloproof_core import Source
from oloproof_core.kit import MAX_FILE_BYTES
from oloproof_plugins.importers._typed_json import decode, read_json
from oloproof_plugins.importers.inspect_ai import ZIP_SIGNATURE

T = TypeVar("T")
SampleId: TypeAlias = int | str

# A `.eval` summary keeps only this much of a text, and the same case in a `.json` log must match.
SUMMARY_TEXT_LENGTH = 5120
_JOURNAL_PAGE = re.compile(r"_journal/summaries/\d{1,9}\.json")
_WHOLE_SAMPLE = re.compile(r"samples/.*_epoch_\d+(/sample)?\.json", re.DOTALL)


class Score(Struct, gc=False):
    """What one scorer made of one try."""

    value: Any = None
    reason: Any = None
    explanation: Any = None


class Part(Struct, gc=False):
    """A piece of a message. A summary has a placeholder for any that is not text."""

    type: str
    text: str = ""
    image: Any = None
    audio: Any = None
    video: Any = None
    document: Any = None


class Message(Struct, gc=False):
    """One message of a sample's input."""

    role: str
    content: str | list[Part]


class Sample(Struct, gc=False):
    """One try at a sample, whole or as its summary."""

    id: SampleId
    epoch: int
    input: str | list[Message]
    choices: list[str] | None = None
    target: Any = None
    metadata: dict[str, Any] | None = None
    files: Any = None
    setup: Any = None
    scores: dict[str, Score] | None = None
    score: Score | None = None
    """In place of `scores` in a log of version 1."""
    error: Any = None
    completed: bool | None = None
    invalidation: Any = None


class ScorerSpec(Struct):
    """A scorer as the task declares it."""

    name: str
    options: dict[str, Any] | None = None
    metrics: Any = None


class Metric(Struct):
    """A figure that Inspect computed over the samples."""

    value: Any = None
    params: dict[str, Any] | None = None
    options: dict[str, Any] | None = None


class Result(Struct):
    """The figures of a scorer, or of one key of its value, under one reducer."""

    name: str
    scorer: str | None = None
    reducer: str | None = None
    params: dict[str, Any] | None = None
    metrics: dict[str, Metric] = {}


class _Results(Struct):
    total_samples: int = 0
    scores: list[Result] = []
    scorer: Result | None = None
    metrics: dict[str, Metric] = {}


class _Dataset(Struct):
    sample_ids: list[SampleId] | None = None


class _Config(Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | str | None = None


class _Eval(Struct):
    model: str
    model_roles: dict[str, Any] | None = None
    scorers: list[ScorerSpec] | None = None
    metrics: Any = None
    dataset: _Dataset = field(default_factory=_Dataset)
    config: _Config = field(default_factory=_Config)


class Log(Struct):
    """A log's header, and in a `.json` log its samples."""

    eval: _Eval
    status: str = "started"
    invalidated: bool = False
    results: _Results | None = None
    samples: list[Sample] | None = None

    @property
    def stated(self) -> list[Result]:
        """Inspect's own results."""
        return self.results.scores if self.results else []


class _Samples(Struct, Generic[T]):
    samples: list[T]


class LogFile:
    """A log's header and its samples, each with its place in the file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.is_archive = source.head.startswith(ZIP_SIGNATURE)
        if self.is_archive:
            self.log, listed = self._summaries()
        else:
            self.log = read_json(source, Log)
            listed = list(_placed("samples", self.log.samples or []))
        # A retried sample is listed again, and its last entry stands.
        latest = {(sample.id, sample.epoch): (place, sample) for place, sample in listed}
        self.samples = sorted(latest.values(), key=lambda placed: placed[1].epoch)
        if (results := self.log.results) and (only := results.scorer):
            only.scorer, only.metrics = only.name, only.metrics or results.metrics
            results.scores = [only]
            for _, sample in self.samples:
                sample.scores = {only.name: sample.score} if sample.score else sample.scores

    def whole_samples(self, *, needed: bool) -> dict[tuple[SampleId, int], Sample]:
        """An archive's samples with what their summaries omit.

        Unless they are `needed`, none is read where they would be past the limit on size.
        """
        from oloproof_plugins.importers._zstandard_zip import open_archive

        with open_archive(self._source) as archive:
            names = sorted(filter(_WHOLE_SAMPLE.fullmatch, archive.names))
            if not needed and sum(map(archive.size, names)) > MAX_FILE_BYTES:
                return {}
            whole = (self._member(archive.read, name, Sample) for name in names)
            return {(sample.id, sample.epoch): sample for sample in whole}

    def each_as(self, shape: type[T]) -> Iterator[T]:
        """Every whole sample, read again for fields that few imports need."""
        if not self.is_archive:
            yield from read_json(self._source, _Samples[shape]).samples  # type: ignore[valid-type]
            return
        from oloproof_plugins.importers._zstandard_zip import open_archive

        with open_archive(self._source) as archive:
            for name in sorted(filter(_WHOLE_SAMPLE.fullmatch, archive.names)):
                yield self._member(archive.read, name, shape)

    def _summaries(self) -> tuple[Log, list[tuple[str, Sample]]]:
        """A killed run has its header and summaries only in its journal."""
        from oloproof_plugins.importers._zstandard_zip import open_archive

        with open_archive(self._source) as archive:
            header = "header.json" if "header.json" in archive.names else "_journal/start.json"
            if header not in archive.names:
                problem = "the archive has no header.json, so it is not an Inspect log."
                raise self._source.error(problem)
            pages = ["summaries.json"]
            if "summaries.json" not in archive.names:
                journal = filter(_JOURNAL_PAGE.fullmatch, archive.names)
                pages = sorted(journal, key=lambda name: (len(name), name))
            listed = [
                placed
                for page in pages
                for placed in _placed(page, self._member(archive.read, page, list[Sample]))
            ]
            return self._member(archive.read, header, Log), listed

    def _member(self, read: Callable[[str], bytes], name: str, shape: type[T]) -> T:
        def parse_slowly() -> object:
            try:
                return json.loads(read(name))
            except (ValueError, RecursionError):
                problem = "it is not valid JSON. Copy the log again."
                raise self._source.error(problem, place) from None

        # A sample's member is named after its id, which may be content.
        place = "samples/" if name.startswith("samples/") else name
        return decode(self._source, shape, lambda: read(name), parse_slowly, place)


def _placed(section: str, samples: list[Sample]) -> Iterator[tuple[str, Sample]]:
    return ((f"{section}[{index}]", sample) for index, sample in enumerate(samples))


def as_in_summary(content: str | list[Message] | list[Part]) -> object:
    """An input as its summary has it, without the message ids that change with every run."""
    if isinstance(content, str):
        return content[:SUMMARY_TEXT_LENGTH]
    return [
        [item.role, as_in_summary(item.content)]
        if isinstance(item, Message)
        else as_in_summary(item.text if item.type == "text" else f"({item.type.capitalize()})")
        for item in content
    ]


def metadata_value(sample: Sample, key: str) -> object:
    """A value of the metadata, with its spaces collapsed as they are in a summary."""
    value = (sample.metadata or {}).get(key)
    return " ".join(value.split()) if isinstance(value, str) else value


def is_cut_short(value: object) -> bool:
    """Whether a summary may have shortened or removed this value of the metadata."""
    return isinstance(value, str) and value.endswith(("...", "from summary (> 1k)"))
