"""Text as small pictures."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_LONGEST = 120  # characters; more than any viewport shows


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    # The typeface of the plots, which matplotlib carries on every platform.
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    package = find_spec("matplotlib")  # Importing it would stall the viewer's first frame.
    assert package and package.origin
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=2048)
def coverage(text: str, size: int, bold: bool) -> np.ndarray:
    """Ink (rows, columns) from 0 to 255, for one line that is centred in the rows."""
    font = _font(size, bold)
    image = Image.new("L", (int(font.getlength(text)) + 2, 2 * round(0.7 * size)))
    ImageDraw.Draw(image).text((0, round(1.06 * size)), text, fill=255, font=font, anchor="ls")
    return np.asarray(image)


@lru_cache(maxsize=256)
def shortened(text: str, size: int, bold: bool, width: int) -> str:
    """One line of the text, cut to fit this many pixels."""
    font = _font(size, bold)
    line = " ".join(text.split())[:_LONGEST]
    if font.getlength(line) <= width:
        return line
    while line and font.getlength(line + "…") > width:
        line = line[:-1]
    return line + "…"
