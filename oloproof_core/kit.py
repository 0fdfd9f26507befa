"""What plugin authors need beyond the root's names. `kit.pyi` lists it. Names load on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("oloproof_core", __file__)
