"""The order of text in an English locale, the same on every machine."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

_ASCII_ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_WEIGHTS = {ord(character): rank for rank, character in enumerate(_ASCII_ORDER)}


def collation_key(text: str) -> tuple[str, ...]:
    """A key that orders text by its letters, then by their accents, then by their case."""
    parts = unicodedata.normalize("NFKD", text)
    letters = "".join(part for part in parts if not unicodedata.combining(part))
    return letters.casefold().translate(_WEIGHTS), parts.casefold(), parts.swapcase()


def sort_text(values: Iterable[str]) -> list[str]:
    """The strings in the order of R's `sort` in an English locale."""
    return sorted(values, key=collation_key)
