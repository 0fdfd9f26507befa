"""Finds plugins by entry point (stevedore), then checks and calls their hooks (pluggy)."""

import importlib.metadata
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pluggy
from stevedore.named import NamedExtensionManager

from oloproof_core import hookspecs
from oloproof_core.errors import OloproofError, printable, quote, suggest
from oloproof_core.interface import option

T = TypeVar("T")

OWN_PACKAGE = "oloproof-core"

REQUIRED_HOOK = {
    "importer": "oloproof_import",
    "rule": "oloproof_rule",
    "interval": "oloproof_interval",
    "reporter": "oloproof_report",
    "store": "oloproof_store",
    "command": "oloproof_command",
}


class PluginError(OloproofError):
    """A plugin, and not the user's input, is at fault."""


@dataclass(frozen=True)
class PluginInfo:
    """An installed plugin, and the error that loading it gave, if any."""

    kind: str
    name: str
    package: str
    version: str
    error: str | None = None


class Plugin(NamedTuple):
    """A loaded plugin. Whatever goes wrong in a call to it is reported with its name."""

    kind: str
    entry_point: EntryPoint
    hooks: pluggy.HookRelay

    @property
    def name(self) -> str:
        return self.entry_point.name

    @property
    def info(self) -> PluginInfo:
        return _describe(self.kind, self.entry_point)

    @property
    def yields(self) -> bool:
        return any(hook.trylast for hook in self.hooks.oloproof_recognise.get_hookimpls())

    def implements(self, hook: str) -> bool:
        return bool(getattr(self.hooks, hook).get_hookimpls())

    def call(self, hook: str, returns: type[T], **arguments: object) -> T:
        return self.guarded(lambda: getattr(self.hooks, hook)(**arguments), returns)()

    def guarded(self, function: Callable[..., object], returns: type[T]) -> Callable[..., T]:
        """A function that the plugin handed over, held to account whenever it is called."""

        def call(*arguments: object) -> T:
            with self.blamed():
                return self.expect(function(*arguments), returns)

        return call

    def expect(self, result: object, returns: type[T]) -> T:
        if not isinstance(result, returns):
            raise self.fault(f"returned {type(result).__name__} in place of {returns.__name__}")
        return result

    def fault(self, what: str) -> PluginError:
        return _fault(self.info, what)

    @contextmanager
    def blamed(self, *spared: type[BaseException]) -> Iterator[None]:
        """Turn whatever the plugin's code raises, `sys.exit` too, into an error that names it."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, (OloproofError, KeyboardInterrupt, MemoryError, *spared)):
                raise
            # An importer's exception may quote content, and a store's a password.
            detail = "" if self.kind in ("importer", "store") else f": {printable(str(error))}"
            raise self.fault(f"raised {type(error).__name__}{detail}") from error


class _Loader(NamedExtensionManager[Any]):
    def list_entry_points(self) -> list[EntryPoint]:
        # stevedore's own listing is cached on disk, where it can miss a fresh install.
        return list(_installed()[self.namespace])


def _entry_points(kind: str) -> EntryPoints:
    return _installed()[f"oloproof.{kind}s"]


def _installed() -> dict[str, EntryPoints]:
    """The plugins' entry points by group, read again whenever a folder on the path has changed."""
    folders = [entry for entry in sys.path if os.access(entry, os.F_OK)]
    return _scan(*folders, *(Path(folder).stat().st_mtime_ns for folder in folders))


@lru_cache(maxsize=1)
def _scan(*_path_state: object) -> dict[str, EntryPoints]:
    importlib.invalidate_caches()
    _loaded.clear()
    everything = importlib.metadata.entry_points()
    groups = (f"oloproof.{kind}s" for kind in (*REQUIRED_HOOK, "rule_key"))
    return {group: everything.select(group=group) for group in groups}


_loaded: dict[tuple[str, str], Plugin] = {}


def names(kind: str) -> list[str]:
    """The installed plugins of a kind, without importing any."""
    return sorted(_entry_points(kind).names)


def implied_kinds() -> dict[str, str]:
    """The keys, such as `min`, that stand in for a rule's `kind`, without importing any rule."""
    rules = {found.value: found.name for found in _entry_points("rule")}
    keys = list(_entry_points("rule_key"))
    # A key that two packages claim implies nothing, so that neither can take over the other's.
    claims = [key.name for key in keys]
    return {k.name: rules[k.value] for k in keys if k.value in rules and claims.count(k.name) == 1}


def load(kind: str, name: str) -> Plugin:
    """The plugin of this kind and name, imported on first use."""
    claims = [found for found in _entry_points(kind) if found.name == name]
    if not claims:
        raise OloproofError(f"no {kind} {quote(name)} is installed. {suggest(name, names(kind))}")
    if len(claims) > 1:
        packages = " and ".join(sorted(_describe(kind, claim).package for claim in claims))
        raise PluginError(f"{packages} each install the {kind} '{name}'. Uninstall one.")
    if (kind, name) not in _loaded:
        _loaded[kind, name] = _import(kind, claims[0])
    return _loaded[kind, name]


def _import(kind: str, entry_point: EntryPoint) -> Plugin:
    def reraise(_manager: object, _entry_point: object, error: BaseException) -> None:
        raise error

    manager = pluggy.PluginManager("oloproof")
    manager.add_hookspecs(hookspecs)
    try:
        loader = _Loader(entry_point.group, [entry_point.name], on_load_failure_callback=reraise)
        manager.register(loader.extensions[0].plugin)
        manager.check_pending()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        cause = f"{type(error).__name__}: {printable(' '.join(str(error).split()))}"
        raise _fault(_describe(kind, entry_point), f"failed to load ({cause})") from error
    plugin = Plugin(kind, entry_point, manager.hook)
    if not plugin.implements(REQUIRED_HOOK[kind]):
        raise plugin.fault(f"has no function {REQUIRED_HOOK[kind]} marked with @hookimpl")
    return plugin


def claimant(kind: str, likely: str, claims: Callable[[Plugin], bool], unclaimed: str) -> Plugin:
    """The plugin that takes a file. The likely one is asked first, so the rest need no import.

    One whose `oloproof_recognise` is marked `trylast` yields to any other's claim or near miss.
    """
    others = [name for name in names(kind) if name != likely]
    near_misses: list[str] = []
    broken: list[str] = []
    last_resorts: list[Plugin] = []
    for candidates in ([likely] if likely in names(kind) else [], others):
        takers: list[Plugin] = []
        for name in candidates:
            try:
                if claims(plugin := load(kind, name)):
                    (last_resorts if plugin.yields else takers).append(plugin)
            except PluginError as error:
                if name == likely:
                    raise
                broken.append(f"Not asked: {error}")
            except OloproofError as error:
                near_misses.append(str(error))
        if candidates is others and not takers and not near_misses:
            takers = last_resorts
        if len(takers) > 1:
            rivals = " and ".join(f"'{p.name}' ({p.info.package})" for p in takers)
            remedy = (
                f"Choose with {option('importer')}." if kind == "importer" else "Uninstall one."
            )
            raise PluginError(f"the {kind}s {rivals} each claim this file. {remedy}")
        if takers:
            return takers[0]
    raise OloproofError("\n".join([near_misses[0] if near_misses else unclaimed, *broken]))


def declared() -> list[PluginInfo]:
    """Every installed plugin, without importing any."""
    return [
        _describe(kind, entry_point)
        for kind in REQUIRED_HOOK
        for entry_point in sorted(_entry_points(kind), key=lambda found: found.name)
    ]


def installed_plugins() -> list[PluginInfo]:
    """Every installed plugin, with the error that loading it gives, if any."""
    listed = []
    for info in declared():
        try:
            load(info.kind, info.name)
            listed.append(info)
        except PluginError as error:
            listed.append(PluginInfo(info.kind, info.name, info.package, info.version, str(error)))
    return listed


def _describe(kind: str, entry_point: EntryPoint) -> PluginInfo:
    return PluginInfo(kind, entry_point.name, *_name_and_version(entry_point.dist))


@lru_cache(maxsize=256)
def _name_and_version(package: importlib.metadata.Distribution) -> tuple[str, str]:
    metadata = package.metadata
    return metadata["Name"], metadata["Version"]


def _fault(info: PluginInfo, what: str) -> PluginError:
    return PluginError(
        f"the {info.kind} '{info.name}' from the package {info.package} {info.version} {what}."
    )
