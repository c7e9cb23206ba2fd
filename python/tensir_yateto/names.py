"""Names that are valid in .tir and in C++."""

from __future__ import annotations

import itertools
import re


class Names:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def fresh(self, wish: str, endings: tuple[str, ...] = ()) -> str:
        """A name close to `wish`. With each of the `endings` it is free too, and is reserved."""
        stem = "_".join(re.findall(r"[A-Za-z0-9]+", wish))
        if not stem[:1].isalpha():
            stem = "t" + stem
        for count in itertools.count(1):
            name = stem if count == 1 else f"{stem}_v{count}"
            needed = {name + ending for ending in ("", *endings)}
            if self._taken.isdisjoint(needed):
                break
        self._taken |= needed
        return name
