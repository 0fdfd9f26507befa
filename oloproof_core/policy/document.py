"""A policy's YAML or TOML as plain data, with the line of each key for messages."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from oloproof_core._util.limits import MAX_POLICY_BYTES
from oloproof_core.errors import OloproofError, printable, quote
from oloproof_core.scores.source import File, Source

KeyPath = tuple[str | int, ...]

_MAX_DEPTH = 32
_TOO_LARGE = "it is past the limit of 1 MiB for a policy, counting what its aliases expand to."
_YAML_NULLS = ("", "~", "null", "Null", "NULL")
_UNTAGGED = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}
_TOML_KEY = re.compile(r""""[^"]*"|'[^']*'|[\w-]+""")
_TOO_DEEP = f"its nesting is past the limit of {_MAX_DEPTH} levels, or an alias holds itself."


class Document(NamedTuple):
    """A policy's data, and where each key was written."""

    name: str
    data: Any
    lines: Mapping[KeyPath, int]

    def message(self, path: KeyPath, problem: str) -> str:
        """The problem, after the file, line and key that it is about."""
        known = (path[:length] for length in range(len(path), 0, -1))
        line = next((f", line {self.lines[key]}" for key in known if key in self.lines), "")
        keys = "".join(
            f"[{key}]" if isinstance(key, int) else f".{quote(key, '...').strip(chr(39))}"
            for key in path
        )
        return f"{self.name}{line}: {f'{keys[1:]}: ' if keys else ''}{problem}"

    def error(self, path: KeyPath, problem: str) -> OloproofError:
        """The same message as an error."""
        return OloproofError(self.message(path, problem))


class _PolicySource(Source):
    _DRAINED_PAST = MAX_POLICY_BYTES


def read_document(file: File) -> Document:
    """TOML by its suffix, and otherwise YAML."""
    source = _PolicySource.of(file)
    if source.size > MAX_POLICY_BYTES:
        raise source.error(_TOO_LARGE)
    if PurePath(source.name).suffix.lower() == ".toml":
        return _read_toml(source)
    return _read_yaml(source)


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


def _read_yaml(source: Source) -> Document:
    import yaml

    text, depth = source.text(), 0
    try:
        # The composer recurses in C, where deep nesting would crash the process.
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH + 1:
                raise source.error(_TOO_DEEP, _line_of(event))
        nodes = list(yaml.compose_all(text, yaml.CBaseLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"it is not valid YAML ({getattr(error, 'problem', 'a control character')})."
        problem += " Check its quotes and brackets, and use plain spaces, never tabs."
        raise source.error(problem, mark and f"line {mark.line + 1}") from None
    plain = _PlainData(source)
    roots = [root for node in nodes if (root := plain.of(node, ())) is not None]
    if len(roots) > 1:
        raise source.error("it holds several YAML documents. Keep one.")
    return Document(source.name, roots[0] if roots else {}, plain.lines)


def _line_of(node: Any) -> str:
    return f"line {node.start_mark.line + 1}"


class _PlainData:
    """Turns YAML nodes into lists, dicts and text. The case id `007` must stay as it is."""

    def __init__(self, source: Source) -> None:
        self.source, self.size = source, 0
        self.lines: dict[KeyPath, int] = {}

    def of(self, node: Any, path: KeyPath) -> Any:
        self.lines.setdefault(path, node.start_mark.line + 1)
        self.size += len(node.value) + 1
        if self.size > MAX_POLICY_BYTES:
            raise self.source.error(_TOO_LARGE)
        if len(path) > _MAX_DEPTH:
            raise self.source.error(_TOO_DEEP, _line_of(node))
        if node.tag not in _UNTAGGED:
            raise self.source.error("a policy takes no YAML tags. Remove it.", _line_of(node))
        if node.id == "scalar":
            return None if not node.style and node.value in _YAML_NULLS else node.value
        if node.id == "sequence":
            return [self.of(item, (*path, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, path)

    def _mapping(self, node: Any, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if key.id != "scalar":
                raise self.source.error("a key must be plain text.", _line_of(key))
            if key.value in mapping:
                problem = f"the key {quote(key.value)} is repeated. Keep one."
                raise self.source.error(problem, _line_of(key))
            self.of(key, (*path, key.value))
            mapping[key.value] = self.of(value, (*path, key.value))
        merged = mapping.get("<<")
        bases = merged if isinstance(merged, list) else [merged]
        if all(isinstance(base, dict) for base in bases):
            del mapping["<<"]
            return {key: value for part in (*bases[::-1], mapping) for key, value in part.items()}
        return mapping
