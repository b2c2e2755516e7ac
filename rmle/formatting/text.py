"""Strings on a console: their width, padding, escapes and wrapping."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

WIDTH = 80

_ESCAPES = dict(zip("\a\b\f\n\r\t\v\\", (rf"\{letter}" for letter in "abfnrtv\\")))
_UNPRINTABLE = frozenset({"Cc", "Cn", "Cs", "Zl", "Zp"})
_SENTENCE_END = re.compile(r"""[.?!][)"']?$""")


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf", "Cc"):
        return int(character == "\N{SOFT HYPHEN}")
    if "\u1160" <= character <= "\u11ff":  # Hangul vowels and finals join the letter before them
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def display_width(text: str) -> int:
    """The columns that `text` takes: two for a CJK character, none for a combining mark."""
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(map(_character_width, text))


def pad_left(text: str, width: int) -> str:
    """Put spaces on the left of `text`, which aligns it to the right of `width` columns."""
    return " " * (width - display_width(text)) + text


def pad_right(text: str, width: int) -> str:
    """Put spaces on the right of `text`, which aligns it to the left of `width` columns."""
    return text + " " * (width - display_width(text))


def pad_centre(text: str, width: int) -> str:
    """Centre `text` in `width` columns; an odd space goes on the right."""
    return pad_right(" " * ((width - display_width(text)) // 2) + text, width)


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if unicodedata.category(character) not in _UNPRINTABLE:
        return character
    code = ord(character)
    if code < 0x80:
        return f"\\{code:03o}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{{{code:06x}}}"


def quote_string(text: str, quote: str = '"') -> str:
    """`text` with R's escapes, between `quote` marks; `quote=""` escapes it only."""
    if "\\" in text or not text.isprintable():
        text = "".join(map(_escape, text))
    return quote + text.replace(quote, "\\" + quote) + quote if quote else text


def _wrap_paragraph(paragraph: str, width: float, indent: int, exdent: int) -> list[str]:
    lines: list[str] = []
    line, gap = "", ""
    for word, spaces in re.findall(r"([^ \t\n]+)([ \t\n]*)", paragraph):
        if not line:
            line = " " * indent + word
        elif display_width(line + gap + word) < width:
            line += gap + word
        else:
            lines.append(line)
            line = " " * exdent + word
        gap = "  " if len(spaces) > 1 and _SENTENCE_END.search(word) else " "
    return [*lines, line]


def wrap(
    text: str, width: float = 0.9 * WIDTH, indent: int = 0, exdent: int = 0, prefix: str = ""
) -> str:
    """R's `strwrap`: lines narrower than `width`, not counting `prefix`.

    The first line of a paragraph is indented by `indent` and the others by `exdent`.
    """
    if not text:
        return ""
    paragraphs = re.split(r"\n[ \t\n]*\n", text.rstrip(" \t\n"))
    wrapped = ("\n".join(_wrap_paragraph(each, width, indent, exdent)) for each in paragraphs)
    return prefix + "\n\n".join(wrapped).replace("\n", "\n" + prefix)


def fill(items: Iterable[str], width: int = WIDTH, sep: str = " ") -> str:
    """R's `cat(..., fill=)`: the items joined by `sep`, with lines broken only between items.

    As in R, a broken line ends in `sep`, and an item is measured in bytes.
    """
    pieces: list[str] = []
    used = 0
    for item in items:
        needed = len(item.encode()) + display_width(sep)
        if pieces and used + needed > width:
            item, used = "\n" + item, 0
        pieces.append(item)
        used += needed
    return sep.join(pieces)
