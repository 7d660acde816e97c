"""Nested parameters whose numbers are columns."""

from collections.abc import Iterator

import numpy as np

from conjugate_api.distributions.base import Params, Tree
from conjugate_api.numerics.elementwise import Array, Indices


class ColumnTree:
    """Nested parameters whose numbers become full-length columns. Rows that are never filled stay NaN."""

    def __init__(self, count: int, *, keep_numbers: bool = False) -> None:
        self.count, self.keep_numbers = count, keep_numbers
        self.params: Params = {}

    def fill(self, rows: Indices, params: Params) -> None:
        self.params = self._merged(self.params, rows, params)

    def _merged(self, so_far: Params, rows: Indices, params: Params) -> Params:
        return {**so_far, **{key: self._filled(so_far.get(key), rows, part) for key, part in params.items()}}

    def _filled(self, so_far: "Tree | None", rows: Indices, part: Tree) -> Tree:
        if isinstance(part, dict):
            return self._merged(so_far if isinstance(so_far, dict) else {}, rows, part)
        if isinstance(part, list):
            earlier = so_far if isinstance(so_far, list) else [None] * len(part)
            return [self._filled(before, rows, item) for before, item in zip(earlier, part, strict=True)]
        if not isinstance(so_far, np.ndarray):
            if self.keep_numbers and not isinstance(part, np.ndarray):
                return part
            so_far = np.full(self.count, np.nan if so_far is None else so_far)
        so_far[rows] = np.asarray(part)
        return so_far


def flatten(tree: Tree, *path: str) -> Iterator[tuple[str, Array]]:
    """Each column in a nested answer, named by its dotted path."""
    if isinstance(tree, np.ndarray):
        yield ".".join(path), tree
    elif isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from flatten(value, *path, str(key))


def only_row(params: Params) -> Params:
    """Parameters whose columns have one row, as plain numbers."""

    def plain(part: Tree) -> Tree:
        if isinstance(part, dict):
            return only_row(part)
        if isinstance(part, list):
            return list(map(plain, part))
        return float(part[0]) if isinstance(part, np.ndarray) else part

    return {key: plain(part) for key, part in params.items()}
