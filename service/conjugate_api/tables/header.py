"""Finds the first row that holds every wanted header."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from conjugate_api.errors import Path, Refusal
from conjugate_api.tables.cells import key_of, text_of
from conjugate_api.tables.source import Row, Source

MOST_COLUMNS = 20_000  # just over Excel's 16,384
_LIKELY_ROWS = 30  # a header that holds none of the wanted names is reported only from this near the top


class Header(NamedTuple):
    source: Source  # its next row is the one below the header
    cells: Row
    places: dict[Path, int]


def find_header(sources: Iterable[Source], wanted: Mapping[Path, str]) -> Header:
    """`wanted` holds each header under the path of the field that names it."""
    keys = {path: key_of(header) for path, header in wanted.items()}
    first_words = {key.partition(" ")[0] for key in keys.values()}
    nearest: tuple[tuple[int, bool, int], Row] = (0, False, 0), []
    unreadable = None
    for source in sources:
        try:
            for line, row in islice(source.rows, source.search_depth + 1):
                if line > _LIKELY_ROWS:
                    text = key_of(" ".join(cell for cell in row[:MOST_COLUMNS] if isinstance(cell, str)))
                    if not any(word in text or word.isdigit() for word in first_words):
                        continue
                places = _places(row)
                matched = sum(key in places for key in keys.values())
                if matched == len(keys):
                    return Header(source, row, _choose(places, keys, line, row))
                # Any sentence splits at its spaces, so that delimiter counts for least.
                score = matched, len(places) > 1 and source.delimiter != " ", len(places)
                nearest = max(nearest, (score, row), key=lambda candidate: candidate[0])
        except Refusal as refusal:
            if refusal.path != ("file",):
                raise
            unreadable = unreadable if source.delimiter == " " else refusal  # quotes break under a wrong delimiter too
    if unreadable and nearest[0] < (0, True, 0):
        raise unreadable
    seen = _places(nearest[1])
    path = next(path for path, key in keys.items() if key not in seen)
    lacking = f"names the column '{wanted[path]}', which the file lacks"
    raise Refusal(f"{lacking}. The headers found are: {_listed(nearest[1])}", *path)


def _places(row: Row) -> dict[str, int | None]:
    """Each header's column. One that stands twice has None, and is told apart as `count [1]` and `count [2]`."""
    keys = list(map(key_of, row[:MOST_COLUMNS]))
    counts, seen = Counter(keys), Counter[str]()
    places: dict[str, int | None] = {}
    for place, key in enumerate(keys):
        if key and counts[key] > 1:
            seen[key] += 1
            places[key], places[f"{key} [{seen[key]}]"] = None, place
        elif key:
            places[key] = place
    return places


def _choose(places: Mapping[str, int | None], keys: Mapping[Path, str], line: int, row: Row) -> dict[Path, int]:
    chosen = {}
    for path, key in keys.items():
        if (place := places[key]) is None:
            twice = f"names a header that stands twice on line {line}: {_listed(row)}"
            raise Refusal(f"{twice}. In `{path[0]}`, choose '{key} [1]' or '{key} [2]'", *path)
        chosen[path] = place
    return chosen


def _listed(row: Row) -> str:
    return ", ".join(filter(None, (text_of(cell)[:60] for cell in row[:50]))) or "none"
