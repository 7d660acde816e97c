"""Strokes, fills and text on Matplotlib's renderers, in pixels from the top left.

A Figure spends most of its time on its axes' bookkeeping. The renderers beneath it are several times faster.
"""

import io
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import png
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike
from PIL import Image

from conjugate_api.numerics.elementwise import Real
from conjugate_api.plots import lettering

try:
    from isal.isal_zlib import compress  # eight times as fast as zlib, but built only for the common platforms
except ImportError:
    from zlib import compress

INK = "#222222"


class Pen(NamedTuple):
    colour: str
    width: float = 1.0
    dashes: tuple[float, ...] = ()


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Canvas:
    """`zoom` scales every line width and text size."""

    def __init__(self, width: int, height: int, zoom: float, image_format: str) -> None:
        self.width, self.height, self.zoom = width, height, zoom
        self._svg = io.StringIO() if image_format == "svg" else None
        self._renderer: Any
        if self._svg is None:
            self._renderer = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        else:
            no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            self._renderer = RendererSVG(width, height, self._svg, metadata=no_metadata)  # type: ignore[no-untyped-call]
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self.fill([0, width, width, 0], [0, 0, height, height], "#ffffff")

    def _context(self, pen: Pen, clip: Box | None) -> Any:
        context = self._renderer.new_gc()
        context.set_foreground(pen.colour)
        context.set_linewidth(pen.width * self.zoom)
        context.set_joinstyle("round")
        if pen.dashes:
            context.set_dashes(0, [length * self.zoom for length in pen.dashes])
        if clip:
            context.set_clip_rectangle(
                Bbox.from_extents(clip.left, self.height - clip.bottom, clip.right, self.height - clip.top)
            )
        return context

    def stroke(self, x: ArrayLike, y: ArrayLike, pen: Pen, clip: Box | None = None) -> None:
        """A NaN breaks the line."""
        self._renderer.draw_path(self._context(pen, clip), Path(np.column_stack([x, y])), self._flip)

    def segments(self, ends: Sequence[Real], pen: Pen, clip: Box | None = None) -> None:
        """Separate straight lines. `ends` is (x0, y0, x1, y1), each a number or an array."""
        x0, y0, x1, y1 = np.broadcast_arrays(*map(np.atleast_1d, ends))
        gaps = np.full(x0.shape, np.nan)
        self.stroke(np.column_stack([x0, x1, gaps]).ravel(), np.column_stack([y0, y1, gaps]).ravel(), pen, clip)

    def fill(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float = 1.0, clip: Box | None = None) -> None:
        context = self._context(Pen(colour, 0), clip)
        self._renderer.draw_path(context, Path(np.column_stack([x, y])), self._flip, to_rgba(colour, opacity))

    def dots(self, x: ArrayLike, y: ArrayLike, radius: float, colour: str, clip: Box | None = None) -> None:
        context, size = self._context(Pen(colour, 0), clip), Affine2D().scale(radius * self.zoom)
        self._renderer.draw_markers(
            context, Path.unit_circle(), size, Path(np.column_stack([x, y])), self._flip, to_rgba(colour)
        )

    def measure(self, text: str, size: float, bold: bool = False) -> float:
        return size * self.zoom * lettering.width(text, bold)

    def fit(self, text: str, size: float, room: float, bold: bool = False) -> tuple[str, float]:
        """The text, cut short if it is wider than the room, and its width."""
        while (width := self.measure(text, size, bold)) > room and len(text) > 2:
            text = text[: max(1, min(len(text) - 2, int(len(text) * room / width) - 1))] + "…"
        return text, width

    def wrap(self, text: str, size: float, room: float, most: int, bold: bool = False) -> list[str]:
        """The text in lines that fit the room. The last is cut short if more would be needed."""
        lines: list[str] = []
        while len(lines) < most - 1 and (start := self.fit(text, size, room, bold)[0]) != text:
            end = len(start) - 1  # without the ellipsis
            # Chinese and Japanese have no spaces, and break anywhere.
            end = space if (space := text.rfind(" ", 0, end + 1)) > 0 else end
            lines.append(text[:end])
            text = text[end:].lstrip()
        return [*lines, self.fit(text, size, room, bold)[0]]

    def write(
        self, text: str, x: float, baseline: float, size: float, *, bold: bool = False, upright: bool = True
    ) -> None:
        if not text.strip():
            return
        context, angle = self._context(Pen(INK, 0), None), 0 if upright else 90
        if self._svg is not None:
            font = lettering.font(size * self.zoom, bold)
            self._renderer.draw_text(context, x, baseline, lettering.printable(text), font, angle, ismath=False)
        else:
            context.set_snap(False)
            place = (
                Affine2D().scale(size * self.zoom).rotate_deg(angle).translate(round(x), round(self.height - baseline))
            )
            self._renderer.draw_path(context, lettering.path(text, bold), place, to_rgba(INK))

    def encode(self) -> bytes:
        if self._svg is not None:
            self._renderer.finalize()
            in_points = f'width="{self.width}pt" height="{self.height}pt"'
            return self._svg.getvalue().replace(in_points, in_points.replace("pt", ""), 1).encode()
        return _png(Image.fromarray(np.asarray(self._renderer.buffer_rgba())).convert("RGB"))


def _png(image: Image.Image) -> bytes:
    """With no filter, which makes no chart smaller, and ISA-L's deflate. Pillow's writer takes 8 times as long."""
    header = struct.pack(">IIBB3x", *image.size, 8, 2)  # 8 bits a channel, and PNG's code for RGB
    rows = np.pad(np.asarray(image).reshape(image.height, -1), [(0, 0), (1, 0)])  # after the filter's number, 0
    file = io.BytesIO()
    png.write_chunks(file, [(b"IHDR", header), (b"IDAT", compress(rows.data, 1)), (b"IEND", b"")])
    return file.getvalue()
