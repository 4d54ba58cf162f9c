"""Fonts for the letters in a figure that its own font lacks."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unicodedata import category

from matplotlib.figure import Figure
from matplotlib.font_manager import (
    FontProperties,
    findSystemFonts,
    fontManager,
    get_font,
    weight_dict,
)
from matplotlib.text import Text

from bayesbounds.wording import listed

_LAST_RESORT = "Last Resort High-Efficiency"  # matplotlib's own: a box for every letter.
_NORMAL_WEIGHT = 400


def add_fallback_fonts(figure: Figure) -> None:
    """Have each text fall back on installed fonts, and say once if some letters are in none."""
    for axes in figure.axes:
        axes.get_xticklabels(), axes.get_yticklabels()  # Fills in the ticks' texts.
    texts = [text for text in figure.findobj(Text) if isinstance(text, Text)]
    letters = {letter for text in texts for letter in text.get_text() if letter != "\n"}
    missing = letters - _drawn_by(FontProperties(), letters)
    if not missing:
        return
    families = []
    for family in _installed_families():
        if found := _drawn_by(FontProperties(family=[family]), missing):
            families.append(family)
            missing -= found
        if not missing:
            break
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families, _LAST_RESORT])
    if visible := sorted(letter for letter in missing if category(letter)[0] not in "CZ"):
        logging.getLogger("bayesbounds").warning(
            "No installed font has %s, so the plot shows boxes. The Noto fonts cover most scripts.",
            listed(visible),
        )


def _drawn_by(properties: FontProperties, letters: set[str]) -> set[str]:
    font = get_font(fontManager.findfont(properties))
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _installed_families() -> Iterator[str]:
    """Each family with an upright face. matplotlib's list lacks fonts newer than its cache."""
    yield from _plain_families(fontManager.ttflist)
    known = len(fontManager.ttflist)
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # Not every font can be scaled.
            fontManager.addfont(path)
    yield from _plain_families(fontManager.ttflist[known:])


def _plain_families(fonts: list[Any]) -> list[str]:
    """Sans-serif families come first, to match the rest of the figure."""
    upright = [font for font in fonts if font.style == "normal" and font.name != _LAST_RESORT]
    upright.sort(key=_off_normal, reverse=True)
    plainest = {font.name: font for font in upright}
    # A family may be medium only, as WenQuanYi Zen Hei is, and matplotlib would warn of that.
    fontManager.ttflist += [
        replace(font, weight=_NORMAL_WEIGHT) for font in plainest.values() if _off_normal(font)
    ]
    return sorted(plainest, key=lambda name: ("Sans" not in name, name))


def _off_normal(font: Any) -> int:
    return abs(int(weight_dict.get(font.weight, font.weight)) - _NORMAL_WEIGHT)
