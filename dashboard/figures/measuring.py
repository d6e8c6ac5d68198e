"""About how much room text takes, for figures that lay themselves out before a browser draws them."""

import html
import re
from collections.abc import Iterable

from exprism.dashboard.figures.figure import FONT_PIXELS, plain

LINE = 1.3
"""The height of a line, in font sizes."""


def _ems(letter: str) -> float:
    if letter in "MWmw" or ord(letter) > 0x2000:
        return 0.88
    return 0.32 if letter in " .,:()/-'Ifijlrt" else 0.7 if letter.isupper() else 0.57


def text_width(texts: Iterable[str], font: float = FONT_PIXELS) -> float:
    """The pixels of the longest line of these texts, which are markup."""
    lines = (html.unescape(re.sub("<[^>]*>", "", line)) for text in texts for line in text.split("<br>"))
    return font * max((sum(map(_ems, line)) for line in lines), default=0)


def line_count(texts: Iterable[str]) -> int:
    return max((text.count("<br>") + 1 for text in texts), default=0)


def fitted(text: str, pixels: float, lines: int, font: float = FONT_PIXELS) -> str | None:
    """Users' text as markup, broken only after a space, slash, hyphen or underscore. None if too long."""
    broken = [""]
    for word in map(plain, re.split(r"(?<=[ /_-])", text)):
        if broken[-1] and text_width([(broken[-1] + word).strip()], font) > pixels:
            broken.append("")
        broken[-1] += word
    broken = [line.strip() for line in broken]
    return "<br>".join(broken) if len(broken) <= lines and text_width(broken, font) <= pixels else None
