"""A policy's YAML or TOML as plain data, with the line of each key for messages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from oloproof_core._util.limits import MAX_POLICY_BYTES
from oloproof_core.errors import OloproofError, printable, quote
from oloproof_core.scores.source import File, Source

KeyPath = tuple[str | int, ...]

_MAX_DEPTH = 32
_TOO_LARGE = "it is past the limit of 1 MiB for a policy, counting what its aliases expand to."
_YAML_NULLS = ("", "~", "null", "Null", "NULL")
_TOML_KEY = re.compile(r""""[^"]*"|'[^']*'|[\w-]+""")
_TOO_DEEP = f"its nesting is past the limit of {_MAX_DEPTH} levels."


@dataclass(frozen=True)
class Document:
    name: str
    data: Any
    lines: Mapping[KeyPath, int] = field(default_factory=dict)

    def message(self, path: KeyPath, problem: str) -> str:
        known = (path[:length] for length in range(len(path), 0, -1))
        line = next((f", line {self.lines[key]}" for key in known if key in self.lines), "")
        keys = "".join(
            f"[{key}]" if isinstance(key, int) else f".{quote(key, '...').strip(chr(39))}"
            for key in path
        )
        return f"{self.name}{line}: {f'{keys[1:]}: ' if keys else ''}{problem}"

    def error(self, path: KeyPath, problem: str) -> OloproofError:
        return OloproofError(self.message(path, problem))


class _PolicySource(Source):
    _DRAINED_PAST = MAX_POLICY_BYTES


def read_document(file: File) -> Document:
    source = _PolicySource.of(file)
    if source.size > MAX_POLICY_BYTES:
        raise source.error(_TOO_LARGE)
    if PurePath(source.name).suffix.lower() == ".toml":
        return _read_toml(source)
    return _Yaml(source).read()


def _read_toml(source: Source) -> Document:
    import tomli

    text = source.text()
    try:
        data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        # These are the parser's messages that quote a key, which in the wrong file is content.
        repeated = error.msg.startswith(("Cannot", "Duplicate"))
        cause = "a key is repeated" if repeated else printable(error.msg[:80])
        problem = f"it is not valid TOML ({cause})."
        raise source.error(problem, f"line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise source.error("its nesting or a number is past the parser's limit.") from None
    lines: dict[KeyPath, int] = {}
    table: KeyPath = ()
    rules = 0
    for number, line in enumerate(text.split("\n"), 1):
        if heading := re.match(r"\s*\[+([^][]+)\]", line):
            table = tuple(part.strip("\"'") for part in _TOML_KEY.findall(heading[1]))
            if table == ("rules",):
                table, rules = ("rules", rules), rules + 1
            lines.setdefault(table, number)
        elif key := re.match(r"\s*([\w-]+)\s*=", line):
            lines.setdefault((*table, key[1]), number)
    return Document(source.name, data, lines)


class _Yaml:
    """Builds data from the parser's events, so that no tag can load code.

    Scalars stay text until a setting gives them a type: the case id `007` is not the number 7.
    """

    def __init__(self, source: Source) -> None:
        import yaml

        self.yaml, self.source = yaml, source
        self.lines: dict[KeyPath, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        """Each anchor's value, its size and the levels below it."""
        self.size = self.deepest = 0
        self.events: Iterator[Any] = yaml.parse(source.text(), yaml.CBaseLoader)

    def read(self) -> Document:
        try:
            roots = [
                self._node(next(self.events), ())
                for event in self.events
                if isinstance(event, self.yaml.DocumentStartEvent)
            ]
        except self.yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = f"it is not valid YAML ({getattr(error, 'problem', 'a control character')})."
            problem += " Check its quotes and brackets, and use plain spaces, never tabs."
            raise self.source.error(problem, mark and f"line {mark.line + 1}") from None
        if roots := [root for root in roots if root is not None]:
            if len(roots) > 1:
                raise self.source.error("it holds several YAML documents. Keep one.")
            return Document(self.source.name, roots[0], self.lines)
        return Document(self.source.name, {})

    def _node(self, event: Any, path: KeyPath) -> Any:
        line = event.start_mark.line + 1
        self.lines.setdefault(path, line)
        outer_deepest, self.deepest = self.deepest, len(path)
        self._check_depth(line)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise self.source.error("a policy takes no YAML tags. Remove it.", f"line {line}")
        before, value = self.size, None
        if isinstance(event, self.yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.source.error("an alias has no finished anchor.", f"line {line}")
            value, size, levels = self.anchors[event.anchor]
            self.size += size
            self.deepest += levels
            self._check_depth(line)
        elif isinstance(event, self.yaml.ScalarEvent):
            value = None if not event.style and event.value in _YAML_NULLS else event.value
            self.size += len(event.value) + 1
        elif isinstance(event, self.yaml.SequenceStartEvent):
            value = [self._node(item, (*path, i)) for i, item in enumerate(self._members())]
            self.size += 2
        else:
            value = self._mapping(path)
            self.size += 2
        if self.size > MAX_POLICY_BYTES:
            raise self.source.error(_TOO_LARGE)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before, self.deepest - len(path)
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def _check_depth(self, line: int) -> None:
        if self.deepest > _MAX_DEPTH:
            raise self.source.error(_TOO_DEEP, f"line {line}")

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), self.yaml.CollectionEndEvent):
            yield event

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._members():
            line = event.start_mark.line + 1
            if not isinstance(event, self.yaml.ScalarEvent):
                raise self.source.error("a key must be plain text.", f"line {line}")
            key = event.value
            if key in mapping:
                raise self.source.error(
                    f"the key {quote(key)} is repeated. Keep one.", f"line {line}"
                )
            self.lines[*path, key] = line
            self.size += len(key) + 1
            mapping[key] = self._node(next(self.events), (*path, key))
        merged = mapping.get("<<")
        bases = merged if isinstance(merged, list) else [merged]
        if all(isinstance(base, dict) for base in bases):
            del mapping["<<"]
            return {key: value for part in (*bases[::-1], mapping) for key, value in part.items()}
        return mapping
