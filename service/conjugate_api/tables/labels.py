"""The labels that rows are grouped by."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Flags, Indices
from conjugate_api.tables.cells import Cell, key_of, text_of


@dataclass(frozen=True)
class Labels:
    """A column of few different texts."""

    names: list[str]
    index: Indices  # each row's, into the names
    guessed: bool = False  # whether the file's encoding is a guess

    @classmethod
    def of(cls, cells: Sequence[Cell], *, guessed: bool = False) -> "Labels":
        numbers: defaultdict[Cell, int] = defaultdict(count().__next__)
        index = np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
        texts = [unicodedata.normalize("NFC", text_of(cell)) for cell in numbers]
        if guessed:
            _require_legible([str(cell).strip(string.whitespace) for cell in numbers], texts)
        return cls(texts, index, guessed).merged(texts)

    def merged(self, keys: Sequence[str]) -> "Labels":
        """With one name, the first, for those that share a key."""
        if len(set(keys)) == len(keys):
            return self
        firsts: dict[str, int] = {}
        first = np.array([firsts.setdefault(key, number) for number, key in enumerate(keys)])
        return replace(self, index=first[self.index]).of_rows(np.arange(self.index.size))

    def folded(self) -> "Labels":
        """With one name for those that differ only in case, spacing, letter width or a closing full stop."""
        keys = [key_of(name).removesuffix(".") for name in self.names]
        if self.guessed:
            _require_legible(self.names, keys)
        return self.merged(keys)

    def of_rows(self, rows: Indices) -> "Labels":
        """These rows' labels, named in order of first appearance."""
        firsts, index = _in_order(self.index[rows], len(self.names))
        return Labels(self.texts(rows[firsts]), index, self.guessed)

    def texts(self, rows: Indices) -> list[str]:
        return [self.names[number] for number in self.index[rows].tolist()]

    def rows_named(self, name: str) -> Flags:
        return np.asarray(self.index == (self.names.index(name) if name in self.names else -1))


def _require_legible(names: Sequence[str], keys: Sequence[str]) -> None:
    """Names that share a key must not do so only because another code page was read as Windows-1252."""
    firsts: dict[str, str] = {}
    for name, key in zip(names, keys, strict=True):
        if (first := firsts.setdefault(key, name)) != name and (_may_be_garbled(first) or _may_be_garbled(name)):
            raise Refusal(
                f"is required, since the labels '{first[:60]}' and '{name[:60]}' may differ in the file's own code "
                "page. If they are spelt rightly here, send cp1252. If not, send its own, such as cp1250 or shift_jis",
                "encoding",
            )


def _may_be_garbled(name: str) -> bool:
    """Western words are mostly ASCII. The letters of other code pages also show as signs, such as ³ for ł."""
    name = name.replace("\N{NO-BREAK SPACE}", " ")
    foreign = sum(not letter.isascii() for letter in name)
    return 2 * foreign >= len(name) > 0 or not unicodedata.is_normalized("NFKC", name)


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
