"""Oloproof's public API: all that a user or a plugin may import.

Names load on first use, so that `oloproof --help` does not wait for numpy and polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oloproof_core.api import *  # noqa: F403
else:



    def __getattr__(name):
        if name.startswith("_") or name in ("registry", "hookspecs", "api"):
            raise AttributeError(name)
        return getattr(import_module("oloproof_core.api"), name)
