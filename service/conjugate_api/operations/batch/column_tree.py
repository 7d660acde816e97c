import numpy as np

from conjugate_api.distributions.base import Params, Tree
from conjugate_api.errors import Path
from conjugate_api.numerics.elementwise import Array, Indices


class ColumnTree:
    """Nested parameters whose numbers become full-length columns. Rows that are never filled stay NaN."""

    def __init__(self, count: int, *, keep_numbers: bool = False) -> None:
        self.count, self.keep_numbers = count, keep_numbers
        self.params: Params = {}
        self._columns: dict[Path, Array] = {}

    def fill(self, rows: Indices, params: Params) -> None:
        self.params = {key: self._filled(rows, value, key) for key, value in params.items()}

    def _filled(self, rows: Indices, part: Tree, *path: str | int) -> Tree:
        if isinstance(part, dict):
            return {key: self._filled(rows, value, *path, key) for key, value in part.items()}
        if isinstance(part, list):
            return [self._filled(rows, value, *path, index) for index, value in enumerate(part)]
        if self.keep_numbers and not isinstance(part, np.ndarray):
            return part
        if path not in self._columns:
            self._columns[path] = np.full(self.count, np.nan)
        self._columns[path][rows] = np.asarray(part)
        return self._columns[path]
