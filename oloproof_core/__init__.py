"""Oloproof's public API: all that a user or a plugin may import. `__init__.pyi` lists it.

Names load on first use, so that `oloproof --help` does not wait for numpy and polars.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
