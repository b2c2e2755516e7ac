"""`C()` and the `contr.*` functions, which choose a factor's contrasts inside a formula."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from rmle.conditions import listing
from rmle.formulas.contrasts import CONTRASTS, contrast_coding, default_contrasts, indicators
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.levels import with_learnt_levels
from rmle.formulas.variables import Variable, constant
from rmle.language.values import Factor, Matrix, as_labels, numbers, plain

MOST_TABLE_LEVELS = 2000


@r_function("C")
def with_contrasts(
    object: Variable, contr: Variable | None = None, *, base: int | None = None
) -> Variable:
    if not isinstance(object.value, Factor):
        raise TypeError("C() is only for factors; write C(factor(x), ...)")
    choice: str | Matrix = default_contrasts(object.value.ordered)
    if contr is not None and isinstance(contr.whole(), Factor):
        choice = "contr." + str(plain(contr.value[:1])).removeprefix("contr.")
        if choice not in CONTRASTS or len(contr.value) != 1:
            raise ValueError(f"the contrasts must be a matrix or one of {listing(CONTRASTS)}")
    elif contr is not None:
        choice = (
            contr.value if isinstance(contr.value, Matrix) else Matrix(numbers(contr.value)[None])
        )
    if base is not None and choice != "contr.treatment":
        raise ValueError("'base' goes only with treatment contrasts")
    coding = choice if base is None else (choice, whole_number(base, "base", 1))
    return with_learnt_levels(object).map(partial(replace, contrasts=coding))


def contrast_levels(n: Variable) -> tuple[str, ...]:
    """The levels that `n` lists, or else as many as it counts, named by their numbers."""
    value = n.whole()
    count = whole_number(plain(value) if len(value) == 1 else len(value), "n", 2, MOST_TABLE_LEVELS)
    return tuple(map(str, range(1, count + 1) if len(value) == 1 else as_labels(value).labels()))


def _table(n: Variable, choice: object, contrasts: bool) -> Variable:
    levels = contrast_levels(n)
    coding = contrast_coding("n", levels, False, choice) if contrasts else indicators(levels)
    is_named = coding.table is None or choice == "contr.poly"
    table = coding.expand(np.arange(len(levels))).astype(float)
    return constant(Matrix(table, coding.suffixes if is_named else None))


@r_function("contr.treatment")
def contr_treatment(n: Variable, base: int = 1, contrasts: bool = True) -> Variable:
    return _table(n, ("contr.treatment", whole_number(base, "base", 1)), contrasts)


def _enter(name: str) -> None:
    @r_function(name)
    def _(n: Variable, *, contrasts: bool = True) -> Variable:
        if name == "contr.poly" and not contrasts:
            raise ValueError("contrasts = FALSE is not supported for polynomials")
        return _table(n, name, contrasts)


for _name in CONTRASTS.keys() - {"contr.treatment"}:
    _enter(_name)
