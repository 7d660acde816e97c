"""Text whose columns are lined up for the eye, with runs of spaces or tabs. Its cells may hold single spaces."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import TypeAlias

from conjugate_api.tables.cells import readings
from conjugate_api.tables.source import SAMPLE_ROWS

Splitter: TypeAlias = Callable[[str], list[str]]
MOST_TITLE_LINES = 30
LONGEST_LINE = 500  # characters
_GAP = re.compile(r"\s{2,}|\t")
_WORD = re.compile(r"\S+")


def layouts(lines: Sequence[str], padding: str) -> Iterator[tuple[int, Splitter]]:
    """Each of these first lines that may head a table lined up with this padding, and how to split that table."""
    for start in range(min(len(lines), MOST_TITLE_LINES)):
        table = list(takewhile(str.strip, lines[start : start + SAMPLE_ROWS]))
        if len(table) > 1 and max(map(len, table)) <= LONGEST_LINE and (split := _splitter(table, padding)):
            yield start, split


def _splitter(table: list[str], padding: str) -> Splitter | None:
    if padding == "\t":
        return _at_tabs if _is_padded_with_tabs(table) else None
    if '"' in table[0] + table[1] or not any("  " in line for line in table):
        return None
    widths = {len(_at_gaps(line)) for line in table}
    split = _by_position(table) or (_at_gaps if len(widths) == 1 and widths != {1} else None)
    # Where each cell is one word, the reader of delimited text does the same, and is quicker.
    if split and (" " in "".join(split(table[0])) or any(split(line) != line.split() for line in table[1:])):
        return split
    return None


def _is_padded_with_tabs(table: list[str]) -> bool:
    """A program writes as many tabs in each line. Padding shows as lines that have as many cells, but not tabs."""
    width = len(_at_tabs(table[0]))
    full = [line.strip() for line in table if len(_at_tabs(line)) == width]
    uneven = len({line.count("\t") for line in full}) > 1 and len({line.count("\t") for line in table}) > 1
    return uneven and 2 * len(full) > len(table)


def _at_tabs(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t") if cell.strip()]


def _at_gaps(line: str) -> list[str]:
    return _GAP.split(line.strip())


def _by_position(table: list[str]) -> Splitter | None:
    """Columns are parted where every line has a space, unless that would cut a header or a label in two."""
    lines = [line.expandtabs() for line in table]
    used = {place for line in lines for word in _WORD.finditer(line) for place in range(*word.span())}
    outline = "".join("x" if place in used else " " for place in range(max(used) + 1))
    spans = [word.span() for word in _WORD.finditer(outline)]
    columns = [[line[start:end].strip() for line in lines] for start, end in spans]
    if len(spans) < 2 or any(_is_several_cells(text) for column in columns for text in column):
        return None  # the lines share their spaces only by chance
    gaps = [right[0] - left[1] for left, right in pairwise(spans)]
    inside = {_gap_within_text(number, columns, gaps) for number in range(len(spans))}
    cuts = [spans[number][1] + gap / 2 for number, gap in enumerate(gaps) if number not in inside]
    return partial(_between, cuts) if cuts else None


def _is_several_cells(text: str) -> bool:
    return "  " in text or (" " in text and not readings(text) and all(map(readings, text.split())))


def _gap_within_text(number: int, columns: list[list[str]], gaps: list[int]) -> int | None:
    """A header with no cells, or words with no header, belong to a neighbour that is one space away.

    Numbers are no part of a label: R's row names are a column of their own.
    """
    header, *cells = columns[number]
    if header and any(cells):
        return None
    for gap, other in ((number, number + 1), (number - 1, number - 1)):
        if 0 <= gap < len(gaps) and gaps[gap] == 1 and (header or _are_words(cells, columns[other][1:])):
            return gap
    return None


def _are_words(*columns: list[str]) -> bool:
    return not any(all(map(readings, filter(None, cells))) for cells in columns)


def _between(cuts: list[float], line: str) -> list[str]:
    """Each word goes whole to the column that its middle is in."""
    cells: list[list[str]] = [[] for _ in range(len(cuts) + 1)]
    for word in _WORD.finditer(line.expandtabs()):
        cells[bisect(cuts, (word.start() + word.end()) / 2)].append(word[0])
    return list(map(" ".join, cells))
