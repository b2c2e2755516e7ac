"""Functions of text, and the text of dates. Each works on the distinct values, not on the rows."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.formulas.functions.elementwise import elementwise, enter_unary
from rmle.formulas.functions.registry import r_function
from rmle.formulas.levels import check_level_count, refuse_many_numbers
from rmle.formulas.variables import Variable
from rmle.language.times import Times, times
from rmle.language.values import Factor, Logical, Value, as_labels, as_vector, coded

_LONGEST_TEXT = 1000
# Patterns without repetition or groups, which every dialect reads alike and none matches slowly.
_SIMPLE_PATTERN = re.compile(r"(?:\[\^?[^\[\]\\]+\]|\\[^\w<>]|\\[dswDSW]|[^\[\](){}*+?\\])*")
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def _labels(x: Value) -> Factor:
    refuse_many_numbers(as_vector(x))
    return as_labels(x)


def _respell(function: Callable[[str], str], x: Value) -> Factor:
    factor = _labels(x)
    return coded(factor.codes, [function(level) for level in factor.levels], is_text=True)


def _measure(function: Callable[[str], float], missing: float, x: Value) -> Floats:
    factor = _labels(x)
    return factor.look_up([float(function(level)) for level in factor.levels], missing)


enter_unary("nchar", partial(_measure, len, np.nan))
enter_unary("tolower", partial(_respell, str.lower))
enter_unary("toupper", partial(_respell, str.upper))
enter_unary("trimws", partial(_respell, str.strip))


@r_function("substr")
def substr(x: Variable, start: int, stop: int) -> Variable:
    return x.map(partial(_respell, partial(_part, slice(max(start - 1, 0), max(stop, 0)))))


@r_function("substring")
def substring(text: Variable, first: int, last: int = 1_000_000) -> Variable:
    return substr(text, first, last)


def _part(span: slice, label: str) -> str:
    return label[span]


@r_function("paste")
def paste(*parts: Variable, sep: str = " ") -> Variable:
    return elementwise(partial(_paste, sep), parts)


@r_function("paste0")
def paste0(*parts: Variable) -> Variable:
    return paste(*parts, sep="")


def _paste(sep: str, *parts: Value) -> Factor:
    codes, cells = np.zeros(1, dtype=np.int64), [""]
    for place, factor in enumerate(map(_labels, parts)):
        labels = ["NA", *factor.levels]  # R pastes a missing value as its two letters
        codes, pairs = pd.factorize(codes * len(labels) + factor.codes + 1)
        check_level_count(len(pairs))
        before, own = (each.tolist() for each in np.divmod(pairs, len(labels)))
        cells = [_checked(cells[i] + sep * bool(place) + labels[j]) for i, j in zip(before, own)]
    return coded(codes, cells, is_text=True)


def _checked(label: str) -> str:
    if len(label) > _LONGEST_TEXT:
        raise ValueError(f"text made in a formula has at most {_LONGEST_TEXT:,} characters")
    return label


def _compiled(pattern: str, ignore_case: bool, fixed: bool) -> re.Pattern[str]:
    if fixed:
        return re.compile(re.escape(pattern))
    if pattern and _SIMPLE_PATTERN.fullmatch(pattern) and not re.search(r"--|&&|\|\||~~", pattern):
        try:
            return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
        except re.error:
            pass
    raise ValueError(
        f"the pattern '{pattern}' is not supported: use plain text with . ^ $ | and [a-z], or "
        "fixed = TRUE, or prepare the column beforehand"
    )


@r_function("grepl")
def grepl(pattern: str, x: Variable, ignore_case: bool = False, *, fixed: bool = False) -> Variable:
    found = partial(_found, _compiled(pattern, ignore_case, fixed))
    return x.map(partial(_measure, found, 0.0)).map(Logical)


def _found(pattern: re.Pattern[str], label: str) -> bool:
    return pattern.search(label) is not None


def _enter_substitution(name: str, count: int) -> None:
    @r_function(name)
    def _(
        pattern: str,
        replacement: str,
        x: Variable,
        ignore_case: bool = False,
        *,
        fixed: bool = False,
    ) -> Variable:
        if "\\" in replacement:
            raise ValueError("a backslash in 'replacement' is not supported")
        compiled = _compiled(pattern, ignore_case, fixed)
        return x.map(partial(_respell, partial(_replaced, compiled, replacement, count)))


def _replaced(pattern: re.Pattern[str], replacement: str, count: int, label: str) -> str:
    changed = pattern.sub(replacement, label, count)
    return _checked(changed) if len(changed) > len(label) else changed


_enter_substitution("sub", 1)
_enter_substitution("gsub", 0)


@r_function("format", "strftime")
def format_times(x: Variable, format: str) -> Variable:
    if not isinstance(x.value, Times):
        raise TypeError("only dates can be formatted here; convert text with as.Date()")
    if odd := re.search(r"%[^aAbBdFHjmMSuUVwWyY%]|%$", _checked(format).replace("%%", "")):
        raise ValueError(f"the code '{odd[0]}' is not supported; use %Y, %m, %d, %b, %a, %H or %j")
    return x.map(partial(_formatted, partial(_strftime, format)))


@r_function("months")
def months(x: Variable, abbreviate: bool = False) -> Variable:
    return format_times(x, "%b" if abbreviate else "%B")


@r_function("weekdays")
def weekdays(x: Variable, abbreviate: bool = False) -> Variable:
    return format_times(x, "%a" if abbreviate else "%A")


def _formatted(spell: Callable[[datetime], str], x: Times) -> Factor:
    codes, distinct = pd.factorize(np.asarray(x))
    moments = times(distinct, x.is_date, x.zone).clock().tolist()
    if None in moments:
        raise ValueError("a date lies outside the years 1 to 9999")
    return coded(codes, list(map(spell, moments)), is_text=True)


def _strftime(format: str, moment: datetime) -> str:
    """Names are English whatever the locale, so that a fit is the same on every machine."""
    month, weekday = _MONTHS.split()[moment.month - 1], _WEEKDAYS.split()[moment.weekday()]
    names = {"%B": month, "%b": month[:3], "%A": weekday, "%a": weekday[:3]}
    return moment.strftime(re.sub("%.", lambda code: names.get(code[0], code[0]), format))
