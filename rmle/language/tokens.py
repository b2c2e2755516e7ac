"""Splitting R source into names, constants and operators."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from rmle.conditions import FormulaError
from rmle.language.nodes import CONSTANTS

KEYWORDS = frozenset({"if", "else", "for", "in", "while", "repeat", "function", "break", "next"})

# R's letters are the locale's: `\w` and the vowel signs of scripts such as Devanagari.
_WORD = re.compile(r"[\w.]*")
_TOKEN = re.compile(
    r"""\s* (?:\#[^\n]*\s*)*
    (?: (?P<number> (?:0[xX][0-9a-fA-F]+ | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?) L?)
      | (?P<name> (?:[^\W\d_]|\.) )
      | (?P<string> "[^"\\]*(?:\\.[^"\\]*)*" | '[^'\\]*(?:\\.[^'\\]*)*')
      | (?P<quoted> `[^`\\]*(?:\\.[^`\\]*)*`)
      | (?P<operator> %[^%\n]*% | :::? | \*\* | <<?- | -> | [<>=!]= | && | \|[|>] | \[\[ | .)
      | (?P<end> \Z) )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""\\(?: (?P<octal>[0-7]{1,3})
            | (?P<hex> x[0-9a-fA-F]{1,2} | u[0-9a-fA-F]{1,4} | U[0-9a-fA-F]{1,8}
                     | [uU]\{[0-9a-fA-F]{1,8}\} )
            | . )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPED = dict(zip("abfnrtv\\\"'` \n", "\a\b\f\n\r\t\v\\\"'` \n"))


class Token(NamedTuple):
    """`kind` is number, name, quoted (a name in backticks), string, end, or the operator itself."""

    kind: str
    value: str
    start: int
    end: int


def tokenize(text: str) -> Iterator[Token]:
    """The tokens of `text`. Any stray character is an operator, for the parser to refuse."""
    position = 0
    while match := _TOKEN.match(text, position):
        kind = str(match.lastgroup)
        start, position = match.span(kind)
        if kind == "name":
            position = _end_of_word(text, position)
        value = text[start:position]
        if kind in ("string", "quoted"):
            value = _unescape(text, start + 1, position - 1)
        elif kind == "operator":
            kind = "^" if value == "**" else value
        yield Token(kind, value, start, position)


def is_plain_name(name: str) -> bool:
    """Whether R reads `name` as a name when it has no backticks."""
    if name in KEYWORDS or name in CONSTANTS or name in ("TRUE", "FALSE"):
        return False
    begins_well = re.match(r"[^\W\d_]|\.(?![0-9])", name) is not None
    return begins_well and _end_of_word(name, 0) == len(name)


def _end_of_word(text: str, position: int) -> int:
    while match := _WORD.match(text, position):
        position = match.end()
        if position == len(text) or not unicodedata.category(text[position]).startswith("M"):
            break
        position += 1
    return position


def _unescape(text: str, start: int, end: int) -> str:
    def character(match: re.Match[str]) -> str:
        if match[0][1:] in _ESCAPED:
            return _ESCAPED[match[0][1:]]
        code = int(match["octal"], 8) if match["octal"] else 0
        code = int(match["hex"].strip("xuU{}"), 16) if match["hex"] else code
        if 0 < code <= sys.maxunicode:
            return chr(code)
        problem = f"'{match[0]}' is an unrecognized escape; write a backslash as '\\\\'"
        raise FormulaError.at(problem, text, start + match.start(), start + match.end())

    return _ESCAPE.sub(character, text[start:end])
