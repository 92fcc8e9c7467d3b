"""Patterns that are compiled when first used: most logs need few of them, and all of them would slow every start."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        vars(self)[name] = found = getattr(re.compile(self._source, self._flags), name)
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use it through its methods; the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Lazy(source, flags))
