"""Text as outlines. Matplotlib loads and hints every glyph each time, which is most of a picture's cost."""

import contextlib
import os
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties, findSystemFonts, fontManager, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from conjugate_api.numerics.elementwise import Array

FAMILY = "DejaVu Sans"  # Matplotlib comes with it
_EM = text_to_path.FONT_SCALE


class Outline(NamedTuple):
    """In ems, from the start of the baseline."""

    vertices: Array
    codes: Array
    advance: float


@lru_cache(maxsize=64)
def font(size: float, bold: bool, fallbacks: tuple[str, ...] = ("sans-serif",)) -> FontProperties:
    return FontProperties(family=[FAMILY, *fallbacks], style="normal", weight="bold" if bold else "normal", size=size)


def find_fonts_for(text: str) -> None:
    """Looks at the system's fonts if the text needs more than ours. Matplotlib's own list may be years old."""
    if not text.isascii() and not _characters(FAMILY).issuperset(map(ord, printable(text))):
        _update_font_list(frozenset(findSystemFonts()))


@lru_cache(maxsize=1)  # so that it runs only when the files have changed
def _update_font_list(files: frozenset[str]) -> None:
    fontManager.ttflist = [entry for entry in fontManager.ttflist if os.path.exists(entry.fname)]
    for file in sorted(files - {entry.fname for entry in fontManager.ttflist}):
        with contextlib.suppress(OSError, RuntimeError):  # a damaged font, or one with no outlines
            fontManager.addfont(file)
    for derived in (_installed, _characters, _family_with, _outline):
        derived.cache_clear()


@cache
def _installed() -> dict[str, str]:
    """Each family that has plain outlines, with one of its files. Ours comes first, and then Noto's sans-serifs."""
    upright = (entry for entry in fontManager.ttflist if entry.style == "normal" and "Last Resort" not in entry.name)
    ranked = sorted(
        upright, key=lambda entry: (entry.name != FAMILY, not entry.name.startswith("Noto Sans"), entry.name)
    )
    return {entry.name: entry.fname for entry in ranked if os.path.exists(entry.fname)}


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(get_font(_installed()[family]).get_charmap())


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    return next((family for family in _installed() if ord(character) in _characters(family)), None)


def drawable(text: str) -> bool:
    """Whether some font has each visible character."""
    return text.isascii() or all(_family_with(c) or unicodedata.category(c) == "Cf" for c in set(printable(text)))


def printable(text: str) -> str:
    """Control characters have no glyph, and are not allowed in XML."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cn", "Cs") else c for c in text)


@lru_cache(maxsize=1024)
def _outline(piece: str, bold: bool) -> Outline:
    face = font(_EM, bold, () if piece.isascii() else tuple(sorted({_family_with(c) or FAMILY for c in piece})))
    vertices, codes = text_to_path.get_text_path(face, piece, ismath=False)  # so `$` and `\\` are drawn as typed
    between, bars = (text_to_path.get_text_width_height_descent(text, face, False)[0] for text in (f"|{piece}|", "||"))
    return Outline(np.reshape(vertices, (-1, 2)) / _EM, np.array(codes, Path.code_type), (between - bars) / _EM)


def _pieces(text: str, bold: bool) -> list[Outline]:
    """Letter by letter, unless a script joins its letters, stacks marks on them, or runs from right to left."""
    simple = text.isascii() or not any(
        unicodedata.bidirectional(c) in ("R", "AL") or unicodedata.category(c) in ("Mn", "Mc") for c in text
    )
    return [_outline(piece, bold) for piece in (printable(text) if simple else [printable(text)])]


def width(text: str, bold: bool) -> float:
    return sum(piece.advance for piece in _pieces(text, bold))


def path(text: str, bold: bool) -> Path:
    pieces = _pieces(text, bold)
    vertices = np.concatenate([piece.vertices for piece in pieces])
    starts = np.cumsum([0, *(piece.advance for piece in pieces[:-1])])
    vertices[:, 0] += starts.repeat([len(piece.codes) for piece in pieces])
    return Path(vertices, np.concatenate([piece.codes for piece in pieces]))
