"""Fonts that come and go after Matplotlib has listed them, and PNGs where isal is not installed."""

import io
import zlib

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

import conjugate_api
from conjugate_api.plots import canvas, lettering

RARE = "\U0010fff0"  # for private use, so no usual font has it


def draw(title, output_format="png"):
    return conjugate_api.plot("beta-binomial", prior={"name": "uniform"}, figure={"title": title}, format=output_format)


def write_font(path):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((400, 700))
    pen.lineTo((800, 0))
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "triangle"])
    builder.setupCharacterMap({ord(RARE): "triangle"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "triangle": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (500, 0), "triangle": (800, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangle", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "X11FontDirectories", [*font_manager.X11FontDirectories, str(tmp_path)])
    return tmp_path


def test_a_font_is_used_once_it_is_installed_and_until_it_is_removed(folder):
    (folder / "damaged.ttf").write_bytes(b"no font")
    without = draw(RARE)
    assert not lettering.drawable(RARE)
    write_font(folder / "triangle.ttf")
    assert draw(RARE) != without
    assert lettering.drawable(RARE)
    (folder / "triangle.ttf").unlink()
    assert draw(RARE) == without


@pytest.mark.parametrize("output_format", ["png", "svg"])
def test_a_font_that_is_only_in_matplotlibs_list_is_passed_over(folder, output_format):
    write_font(gone := folder / "gone.ttf")
    font_manager.fontManager.addfont(gone)
    gone.unlink()
    for cached in (lettering._installed, lettering._characters, lettering._family_with):  # as in a new process
        cached.cache_clear()
    assert draw("\U0010fff1", output_format)


def test_zlib_gives_the_same_pixels(monkeypatch):
    usual = Image.open(io.BytesIO(draw("A title")))
    monkeypatch.setattr(canvas, "compress", zlib.compress)
    assert Image.open(io.BytesIO(draw("A title"))).tobytes() == usual.tobytes()
