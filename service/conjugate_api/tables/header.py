"""Finds the header row: the first that holds every wanted name, or else the one that looks most like a header."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain, islice
from typing import NamedTuple

from conjugate_api import limits
from conjugate_api.errors import Path, Refusal, listed
from conjugate_api.tables.cells import is_missing, key_of, readings, text_of
from conjugate_api.tables.source import SAMPLE_ROWS, Row, Source, peek

MOST_COLUMNS = 20_000  # just over Excel's 16,384
_LIKELY_ROWS = 30  # further down, a row is split into headers only if its text holds a wanted word
_TELLING_COLUMNS = 100  # enough to tell a header from a title or a row of data
_SAMPLE_CELLS = 20_000  # so that a very wide table has fewer rows sampled
_POSITION = re.compile(r"\[(\d{1,5})]")


class Header(NamedTuple):
    source: Source  # its next row is the one below the header
    cells: Row
    places: dict[Path, int]

    @property
    def names(self) -> list[str]:
        """What a request calls each column: its header, `Count [2]` for a second Count, or `[1]` for none."""
        places = {place: key for key, place in _places(self.cells).items()}
        names = []
        for place, cell in enumerate(self.cells[:MOST_COLUMNS]):
            name = text_of(cell) + places.get(place, "").removeprefix(key_of(cell))
            names.append(name if 0 < len(name) <= limits.LABEL_LENGTH else f"[{place + 1}]")
        return names

    def sampled(self) -> tuple["Header", list[list[str]]]:
        """The header with its rows still unread, and the first texts in each column, without the empty ones."""
        (sample, source), width = peek(self.source), min(len(self.cells), MOST_COLUMNS)
        columns: list[list[str]] = [[] for _ in range(width)]
        for _, row in sample[: max(_SAMPLE_CELLS // width, 1)]:
            has_row_name = len(row) == width + 1 and bool(text_of(row[-1]))
            for column, cell in zip(columns, row[has_row_name:], strict=False):
                column += filter(None, [text_of(cell)])
        return self._replace(source=source), columns


def find_header(sources: Callable[[], Iterable[Source]], wanted: Mapping[Path, str]) -> Header:
    """`wanted` holds each header, or a position such as `[1]`, under the path of the field that names it."""
    keys = {path: key_of(header) for path, header in wanted.items()}
    named = {key for key in keys.values() if not _POSITION.fullmatch(key)}
    header = (_row_with_most(sources(), named) if named else None) or likeliest_header(sources())
    places, chosen = _places(header.cells), {}
    for path, key in keys.items():
        if key not in places and (position := _POSITION.fullmatch(key)) and 0 < int(position[1]) <= len(header.cells):
            chosen[path] = int(position[1]) - 1
        elif key not in places:
            raise Refusal(_lacking(wanted[path], header.names), *path)
        elif (place := places[key]) is None:
            twice = f"names a header that stands twice: {_listed(header.names)}"
            raise Refusal(f"{twice}. In `{path[0]}`, choose '{key} [1]' or '{key} [2]'", *path)
        else:
            chosen[path] = place
    return header._replace(places=chosen)


def _row_with_most(sources: Iterable[Source], keys: set[str]) -> Header | None:
    """The first row that holds all these headers, or else the one that holds most. None if no row holds any."""
    first_words = {key.partition(" ")[0] for key in keys}
    nearest, most = None, 0
    for source in sources:
        try:
            for line, row in islice(source.rows, source.search_depth + 1):
                if line > _LIKELY_ROWS:
                    text = key_of(" ".join(cell for cell in row[:MOST_COLUMNS] if isinstance(cell, str)))
                    if not any(word in text or word.isdigit() for word in first_words):
                        continue
                matched = len(keys & _places(row).keys())
                if matched == len(keys):
                    return Header(source, row, {})
                if matched > most and source.delimiter != " ":  # any title may hold a wanted word between spaces
                    nearest, most = Header(source, row, {}), matched
        except Refusal as refusal:  # quotes break under a wrong delimiter too
            if refusal.path != ("file",):
                raise
    return nearest


def likeliest_header(sources: Iterable[Source]) -> Header:
    """From the first source that has several columns with words above numbers, or else from the nearest to that."""
    best: tuple[tuple[bool, ...], Header] | None = None
    unreadable = None
    for source in sources:
        try:
            sample = list(islice(source.rows, 2 * SAMPLE_ROWS))
        except Refusal as refusal:
            if refusal.path != ("file",):
                raise
            unreadable = unreadable if source.delimiter == " " else refusal
            continue
        rows = [row[:_TELLING_COLUMNS] for _, row in sample]
        if not any(re.search(r"\w", text_of(cell)) for row in rows for cell in row):
            continue
        index, several = _header_among(rows)
        words_above_numbers = _is_words(rows[index]) and any(map(_has_number, rows[index + 1 :]))
        has_a_word = any(text_of(cell) and not readings(cell) for cell in rows[index])
        # Any sentence splits at its spaces, so that delimiter counts for least.
        score = several and words_above_numbers, has_a_word, several and source.delimiter != " "
        if best is None or score > best[0]:
            best = score, Header(source._replace(rows=chain(sample[index + 1 :], source.rows)), sample[index][1], {})
        if score[0]:
            break
    if unreadable and not (best and (best[0][0] or best[0][2])):
        raise unreadable
    if best is None:
        raise Refusal("holds no table", "file")
    return best[1]


def _header_among(rows: Sequence[Row]) -> tuple[int, bool]:
    """The row that heads the longest run of rows of the usual width, and whether that is more than one column."""
    extents = list(map(_extent, rows))
    usual = max(Counter(filter(None, extents)).items(), key=lambda pair: (pair[1], pair[0]))[0]
    runs: list[list[int]] = []
    for index, extent in enumerate(extents):
        if extent >= max(usual - 1, min(usual, 2)) and not text_of(rows[index][0]).startswith("# "):
            if not runs or (runs[-1][-1] < index - 1 and _is_words(rows[index])):
                runs.append([])
            runs[-1].append(index)
    run = max(runs, key=len, default=[extents.index(usual)])
    if usual == 1:  # a title is as wide as the header, which is the last row of words above the numbers
        return next((index - 1 for index in run[1:] if _has_number(rows[index])), run[0]), False
    return max(run[:10], key=lambda index: (_is_words(rows[index]), min(extents[index], usual))), True


def _extent(row: Row) -> int:
    """How many cells there are, up to the last that is filled."""
    return next((place + 1 for place in reversed(range(len(row))) if text_of(row[place])), 0)


def _has_number(row: Row) -> bool:
    return any(map(readings, row))


def _is_words(row: Row) -> bool:
    return not _has_number(row) and not any(text_of(cell) and is_missing(cell) for cell in row)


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


def _lacking(wanted: str, names: list[str]) -> str:
    by_key = {key_of(name): name for name in names}
    close = get_close_matches(key_of(wanted), by_key, 1) or [key for key in by_key if key_of(wanted) in key][:1]
    nearest = "".join(f" (did you mean '{by_key[key]}'?)" for key in close)
    return f"names the column '{wanted}', which the file lacks{nearest}. The headers found are: {_listed(names)}"


def _listed(names: list[str]) -> str:
    return listed([name[:60] for name in names], 50)
