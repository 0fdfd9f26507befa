"""Every sentence of a report. `__init__.pyi` lists those that are public, for reporters to share.

They return plain text that holds users' names, so each reporter must escape it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
