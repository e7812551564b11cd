"""Lineages' names as numbers, for kernels to hand on and to give to newborn model-modules."""

import re
from collections.abc import Sequence

_BIRTH = re.compile(r"_g(\d+)(?:i(\d+))?_(\d+)$")
_KIND_LENGTH = 32
NO_ALIAS = -1


class Lineages:
    """`d_g12_3` is the third lineage born in generation 12, of the kind `d`. Any other name is kept as an alias."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._numbers: dict[str, int] = {}

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self._texts)
            self._texts.append(text)
        return self._numbers[text]

    def numbers(self, name: str) -> tuple[int, ...]:
        """The fields of a `Lineage`."""
        kind, birth = self._number(_BIRTH.sub("", name)[:_KIND_LENGTH]), _BIRTH.search(name)
        born = (kind, NO_ALIAS, *map(int, birth.groups(0))) if birth else None
        if born and max(born) < 2**31 and self.name(born) == name:
            return born
        return kind, self._number(name), 0, 0, 0

    def name(self, numbers: Sequence[int]) -> str:
        kind, alias, generation, island, serial = numbers
        if alias != NO_ALIAS:
            return self._texts[alias]
        return f"{self._texts[kind]}_g{generation}{f'i{island}' if island else ''}_{serial}"
