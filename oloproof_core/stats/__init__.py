"""Intervals and sample sizes, on plain arrays of bounded values.

`__init__.pyi` lists the statistics other than the mean, which load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
