"""What calamine does not tell about a workbook: the memory that it will take, uncalculated formulas and hidden rows.

Patterns search the XML, since parsing it in Python would take several times as long as calamine's whole read.
"""

import posixpath
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import IO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from conjugate_api import limits
from conjugate_api.errors import require

_BLOCK = 2**20  # bytes at a time, so that a large sheet is never unpacked whole
_LONGEST_CELL = 2**14  # as XML, with a formula of Excel's 8,192 characters
_LARGEST_INDEX = 2**23  # the list of sheets, which is parsed whole
_ADDRESS = rb"""r\s*=\s*["']([A-Za-z]{1,12})(\d{1,12})"""
_FILLED_CELL = re.compile(_ADDRESS + rb"[^<]*+(?<!/>)<(?!/)")
_SHARED_TEXT = re.compile(rb"""t\s*=\s*["']s["'](?:[^<]*+<(?:\w+:)?v>(\d{1,12})<)?""")
_SHARED_TEXT_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_FORMULA_START = re.compile(rb"[<:]f[ >/]")
_FORMULA = re.compile(
    _ADDRESS + rb"([^<]*+)<(?:\w+:)?f\b(?:[^<>]*+(?<=/)>|[^<]*+<[^<>]*+>)\s*+(?:<(?:\w+:)?v>([^<]*+))?(?=<)"
)
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row(?=\s)(?=[^<>]*?\shidden\s*=\s*["'][1t])[^<>]*?\sr\s*=\s*["'](\d{1,12})""")
_ROW_OR_CELL = re.compile(rb"""<(?:\w+:)?(row|c)(?=[\s/>])(?:[^<>]*?\sr\s*=\s*["']([A-Za-z]{0,12})(\d{1,12}))?""")
_WITHOUT_ADDRESS = re.compile(rb"""<(?:c|row|\w+:(?:c|row))(?=[\s/>])(?! r=)(?![^<>]*?\sr\s*=)""")


def refuse_oversize(archive: ZipFile) -> None:
    """calamine allocates the rectangle that a sheet's values span, and copies a shared text into each cell."""
    advice = "delete the rows and columns that are not needed"
    unpacked = sum(member.file_size for member in archive.infolist())
    too_large = f"unpacks to over {limits.WORKBOOK_BYTES >> 20} MiB: save it as CSV"
    require(unpacked <= limits.WORKBOOK_BYTES, too_large, "file")
    require(len(set(map(str.lower, archive.namelist()))) == len(archive.namelist()), "is a damaged workbook", "file")
    lengths = _shared_text_lengths(archive)
    longest = max(lengths, default=0)
    for part in archive.namelist():
        height = width = text = 0
        for block in _blocks(archive, part):
            addresses = _FILLED_CELL.findall(block)
            height = max([height, *map(int, {row for _, row in addresses})])
            width = max([width, *map(_column_number, {column for column, _ in addresses})])
            for index, uses in Counter(_SHARED_TEXT.findall(block)).items():
                text += uses * (lengths[int(index)] if index and int(index) < len(lengths) else longest)
            require(
                height * width <= limits.WORKBOOK_CELLS,
                f"has a sheet that spans over {limits.WORKBOOK_CELLS:,} cells: {advice}, or save it as CSV",
                "file",
            )
            require(
                text <= limits.WORKBOOK_TEXT_BYTES,
                f"has a sheet whose cells hold over {limits.WORKBOOK_TEXT_BYTES >> 20} MiB of text: {advice}",
                "file",
            )


class Unseen(NamedTuple):
    formulas: dict[int, list[int]]  # by row, the columns whose formula has no stored result; both count from 0
    hidden: set[int]  # the rows that are filtered out or hidden, counted from 1


def unseen_in(archive: ZipFile, sheet: str) -> Unseen:
    """What calamine's values do not show.

    Programs that write formulas without calculating them store nothing, or store 0 and ask for a full calculation on
    opening. A column's zeros are then believed only if another of its formulas has some other result.
    """
    book = _parsed(archive, "xl/workbook.xml")
    recalculates = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    found: defaultdict[int, list[int]] = defaultdict(list)
    zeros: defaultdict[int, list[int]] = defaultdict(list)
    calculated = set()
    hidden: set[int] = set()
    for block in _blocks(archive, _part_of(archive, book, sheet)):
        if b"hidden" in block:
            hidden.update(map(int, _HIDDEN_ROW.findall(block)))
        for letters, number, attributes, result in _FORMULA.findall(block) if _FORMULA_START.search(block) else ():
            row, column = int(number) - 1, _column_number(letters) - 1
            if not result and b"str" not in attributes:
                found[row].append(column)
            elif result == b"0" and recalculates:
                zeros[column].append(row)
            else:
                calculated.add(column)
    for column in zeros.keys() - calculated:
        for row in zeros[column]:
            found[row].append(column)
    return Unseen(found, hidden)


def _shared_text_lengths(archive: ZipFile) -> "array[int]":
    """Each text's size as XML, which is no less than its own."""
    lengths = array("q")
    if name := _named(archive, "xl/sharedStrings.xml"):
        xml, last = archive.read(name), None
        for start in _SHARED_TEXT_START.finditer(xml):
            if last is not None:
                lengths.append(start.start() - last)
            last = start.end()
            require(len(lengths) <= limits.WORKBOOK_CELLS, "holds too many texts: save it as CSV", "file")
        lengths.append(len(xml) - (last or 0))
    return lengths


def _part_of(archive: ZipFile, book: ElementTree.Element, sheet: str) -> str:
    attributes = {each.get("name"): each.attrib for each in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    link = {name.rpartition("}")[2]: value for name, value in attributes.items()}["id"]
    targets = {each.get("Id"): each.attrib["Target"] for each in _parsed(archive, "xl/_rels/workbook.xml.rels")}
    return _named(archive, posixpath.join("/xl", targets[link].removeprefix("xl/")).removeprefix("/"))


def _named(archive: ZipFile, path: str) -> str:
    """The part with this path, in any case or with backslashes, or an empty name."""
    return next((name for name in archive.namelist() if name.lower().replace("\\", "/") == path.lower()), "")


def _parsed(archive: ZipFile, path: str) -> ElementTree.Element:
    with archive.open(_named(archive, path)) as part:
        return ElementTree.fromstring(part.read(_LARGEST_INDEX))


def _blocks(archive: ZipFile, name: str) -> Iterator[bytes]:
    """A part in pieces that end after a cell, or that overlap where no cell ends nearby."""
    with archive.open(name) as part:
        rest = b""
        for block in _with_addresses(part):
            block = rest + block
            end = block.rfind(b"c>", -_LONGEST_CELL)
            yield block if end < 0 else block[:end]
            rest = block[-_LONGEST_CELL:] if end < 0 else block[end:]
        yield rest


def _with_addresses(part: IO[bytes]) -> Iterator[bytes]:
    """A part in pieces, with an address for every row and cell. One that leaves it out follows the one before."""
    row = column = 0

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        kind, letters, number = tag.groups()
        row = int(number) if number else row + (kind == b"row")
        column = 0 if kind == b"row" else _column_number(letters) if letters else column + 1
        return tag[0] if number else b'%s r="%s%d"' % (tag[0], _column_letters(column), row)

    rest = b""
    while piece := part.read(_BLOCK):
        piece = rest + piece
        end = piece.rfind(b"<", -_LONGEST_CELL)
        piece, rest = (piece, b"") if end < 0 else (piece[:end], piece[end:])
        if _WITHOUT_ADDRESS.search(piece):
            piece = _ROW_OR_CELL.sub(addressed, piece)
        else:  # only the last address matters to the next piece
            _ROW_OR_CELL.sub(addressed, piece[-_LONGEST_CELL:])
        yield piece
    yield rest


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([ord("A") + (number - 1) % 26]) if number else b""


@lru_cache(2**14)
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter % 32, letters, 0)
