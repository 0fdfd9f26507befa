"""`required_plugins`: whether what a policy pins is installed and loads."""

from oloproof_core import registry
from oloproof_core.errors import OloproofError, quote

_HOW_TO_WRITE = "write a package or plugin name with an optional version, such as acme-rules>=1.2."


def unmet(written: str) -> str | None:
    """Why a package or plugin name, with an optional version range, is not satisfied."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    try:
        wanted = Requirement(written)
    except InvalidRequirement:
        return _HOW_TO_WRITE
    if wanted.url or wanted.extras or wanted.marker:  # These would seem to be checked, and not be.
        return _HOW_TO_WRITE
    name = canonicalize_name(wanted.name)
    found = [
        plugin
        for plugin in registry.declared()
        if name in (canonicalize_name(plugin.package), canonicalize_name(plugin.name))
    ]
    if not found:
        return f"{quote(wanted.name)} is not installed. Install it beside oloproof-core."
    for plugin in found:
        if not wanted.specifier.contains(plugin.version, prereleases=True):
            return f"it needs {wanted.specifier}, and {plugin.package} is at {plugin.version}."
        try:
            registry.load(plugin.kind, plugin.name)
        except OloproofError as error:
            return str(error)
    return None
