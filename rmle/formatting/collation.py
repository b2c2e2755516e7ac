"""The order of text in an English locale, the same on every machine.

This is the Unicode Collation Algorithm (UTS #10) with ICU's weights, which are in collation.txt.
"""

from __future__ import annotations

import bisect
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

# Every primary weight in the table is below this one.
_UNLISTED = 0xFFFF
# Thai and Lao write some vowels before the consonant that they follow in speech and in sorting.
_LEADING_VOWEL = re.compile("([\u0e40-\u0e44\u0ec0-\u0ec4])([\u0e01-\u0e2e\u0e81-\u0eae])")


@cache
def _table() -> list[str]:
    return files(__package__).joinpath("collation.txt").read_text("utf-8").splitlines()


def _elements(character: str) -> list[tuple[int, int, int]]:
    """The weights of a character: for its letters, their accents and their case."""
    code = ord(character)
    # Lines sort by their first code point, after the comments; "~" follows all else in a line.
    first, length, *listed = _table()[
        bisect.bisect(_table(), f"{min(code, 0xFFFFF):05x}~") - 1
    ].split()
    offset = code - int(first, 16)
    if offset < int(length, 16):
        weights = ([int(weight, 16) for weight in element.split(".")] for element in listed)
        return [(letter + offset, accent, case) for letter, accent, case in weights]
    for form in ("NFD", "NFKD"):
        if (parts := unicodedata.normalize(form, character)) != character:
            return [element for part in parts for element in _elements(part)]
    return [(_UNLISTED, 1, 1), (code, 0, 0)]


class _Level(dict[int, str]):
    """A table for `str.translate` that gives one level's weights, looked up at first use."""

    def __init__(self, level: int) -> None:
        self.level = level

    def __missing__(self, code: int) -> str:
        weights = (element[self.level] for element in _elements(chr(code)))
        self[code] = "".join(chr(weight) for weight in weights if weight)
        return self[code]


_LETTERS, _ACCENTS, _CASES = map(_Level, range(3))


def collation_key(text: str) -> tuple[str, ...]:
    """A key that orders text by its letters, then by their accents, then by their case.

    Texts that ICU holds equal are ordered by code point, so that no order depends on the input's.
    """
    plain = _LEADING_VOWEL.sub(r"\2\1", unicodedata.normalize("NFC", text))
    return plain.translate(_LETTERS), plain.translate(_ACCENTS), plain.translate(_CASES), text


def sort_text(values: Iterable[str]) -> list[str]:
    """The strings in the order of R's `sort` in an English locale."""
    texts = list(values)
    joined = "".join(texts)
    if not (joined.isascii() and joined.isprintable()):
        return sorted(texts, key=collation_key)
    # Each character has one weight and no accent, so only case can break a tie: lower case first,
    # which is the reverse of the order of code points.
    texts.sort(reverse=True)
    weights = {ord(character): _LETTERS[ord(character)] for character in set(joined)}
    return sorted(texts, key=lambda text: text.translate(weights))
