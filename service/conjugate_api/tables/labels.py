"""The labels that rows are grouped by."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from conjugate_api.numerics.elementwise import Flags, Indices
from conjugate_api.tables.cells import Cell, key_of, text_of


@dataclass(frozen=True)
class Labels:
    """A column of few different texts."""

    names: list[str]
    index: Indices  # each row's, into the names

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Labels":
        numbers: defaultdict[Cell, int] = defaultdict(count().__next__)
        index = np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
        texts = [unicodedata.normalize("NFC", text_of(cell)) for cell in numbers]
        return cls(texts, index).merged(texts)

    def merged(self, keys: Sequence[str]) -> "Labels":
        """With one name, the first, for those that share a key."""
        if len(set(keys)) == len(keys):
            return self
        firsts: dict[str, int] = {}
        first = np.array([firsts.setdefault(key, number) for number, key in enumerate(keys)])
        return Labels(self.names, first[self.index]).of_rows(np.arange(self.index.size))

    def folded(self) -> "Labels":
        """With one name for those that differ only in case, spacing, letter width or a closing full stop."""
        return self.merged([key_of(name).removesuffix(".") for name in self.names])

    def of_rows(self, rows: Indices) -> "Labels":
        """These rows' labels, named in order of first appearance."""
        firsts, index = _in_order(self.index[rows], len(self.names))
        return Labels([self.names[number] for number in self.index[rows[firsts]].tolist()], index)

    def rows_named(self, name: str) -> Flags:
        return np.asarray(self.index == (self.names.index(name) if name in self.names else -1))


def combined(columns: Sequence[Labels]) -> Labels:
    """One label for each combination that occurs."""
    labels = columns[0]
    for column in columns[1:]:
        found, numbers = np.unique(labels.index * len(column.names) + column.index, return_inverse=True)
        firsts, index = _in_order(numbers, found.size)
        pairs = zip(labels.index[firsts].tolist(), column.index[firsts].tolist(), strict=True)
        labels = Labels([f"{labels.names[left]} / {column.names[right]}" for left, right in pairs], index)
    return labels


def _in_order(numbers: Indices, bound: int) -> tuple[Indices, Indices]:
    """The row where each different number first stands, and the numbers counted afresh in that order."""
    firsts = np.full(bound, numbers.size)
    np.minimum.at(firsts, numbers, np.arange(numbers.size))
    order = firsts.argsort(kind="stable")
    return firsts[order][: np.count_nonzero(firsts < numbers.size)], order.argsort(kind="stable")[numbers]
