"""Audita: sealed records of what agents told each other, and certificates of who caused a harm.

docs/api.md lists what is public. `__init__.pyi` says where each name lives. A name is imported when it is first used,
so that the `audita` command starts fast.
"""

import lazy_loader

from audita_check import __version__
from audita_check.errors import InputError

__getattr__, _, _lazy_names = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["InputError", "__version__"]
__all__ += _lazy_names


def __dir__() -> list[str]:
    return __all__
