"""Two results that many functions return: an analysis of variance table and a test."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from rmle.formatting.layout import vector_text
from rmle.formatting.numbers import format_number, format_numbers, format_pval
from rmle.formatting.tables import coefficient_table_text
from rmle.formatting.text import wrap
from rmle.generics import Abbreviated, Printed, render

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True, repr=False, eq=False)
class AnovaTable(Printed):
    """A table of tests under a heading, as `anova`, `drop1` and `lrtest` return.

    `result["Df"]` or `result.Df` is a column, and `to_frame()` the whole table. Each entry of
    `heading` is printed on a line of its own. A missing cell is blank, or `NaN` where `nan_cells`
    is true.
    """

    heading: Sequence[str]
    table: pd.DataFrame
    nan_cells: ArrayLike | None = None

    def to_frame(self) -> pd.DataFrame:
        """The table as a DataFrame with R's labels."""
        return self.table.copy()

    def __getitem__(self, column: str | list[str]) -> Any:
        return self.table[column].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.columns)

    def __getattr__(self, name: str) -> Any:
        # While a pickle loads, there is no table yet.
        for column in vars(self).get("table", ()):
            if str(column).replace(".", "_") == name:
                return self[column]
        raise AttributeError(f"the table has no column or component '{name}'")


@render.register
def anova_text(result: AnovaTable, digits: int = 5, signif_stars: bool = True) -> str:
    """R's `print.anova`, which tells test statistics and degrees of freedom by their names."""
    names = [str(name) for name in result.table.columns]
    has_pvalue = bool(names) and names[-1].startswith(("Pr(", "P("))
    tests = [
        column
        for column, name in enumerate(names)
        if name in ("F", "Cp", "Chisq") or name[1:7] == " value"
    ]
    sums = [
        column
        for column in range(len(names) - has_pvalue)
        if column not in tests and not names[column].endswith("Df")
    ]
    body = coefficient_table_text(
        result.table,
        digits,
        signif_stars=signif_stars,
        cs_ind=(),
        tst_ind=tests,
        zap_ind=sums,
        has_pvalue=has_pvalue,
        na_print="",
        nan_cells=result.nan_cells,
    )
    heading = [result.heading] if isinstance(result.heading, str) else result.heading
    return "\n".join([*heading, body])


@dataclass(frozen=True, repr=False, eq=False)
class HTest(Printed, Abbreviated):
    """The result of a hypothesis test, R's `htest`.

    `statistic`, `parameter`, `estimate` and `null_value` are named vectors: each is given as a
    dict or a Series, and kept as a Series. `alternative` is "two.sided", "less" or "greater"
    when there is a `null_value`, and otherwise any text. `conf_int` is at `conf_level`.
    """

    method: str
    data_name: str
    statistic: Any = None
    parameter: Any = None
    p_value: float | None = None
    estimate: Any = None
    null_value: Any = None
    alternative: str | None = None
    conf_int: Sequence[float] | None = None
    conf_level: float = 0.95

    def __post_init__(self) -> None:
        for name in ("statistic", "parameter", "estimate", "null_value"):
            if isinstance(value := getattr(self, name), Mapping):
                object.__setattr__(self, name, pd.Series(value))


def _alternative_lines(test: HTest, digits: int) -> list[str]:
    if test.alternative is None:
        return []
    if test.null_value is None:
        return [f"alternative hypothesis: {test.alternative}"]
    if len(test.null_value) > 1:
        values = vector_text(test.null_value, digits=digits)
        return [f"alternative hypothesis: {test.alternative}", "null values:", values]
    ((name, value),) = test.null_value.items()
    relation = _RELATIONS[test.alternative]
    return [f"alternative hypothesis: true {name} is {relation} {format_number(value)}"]


@render.register
def _test_text(test: HTest, digits: int = 7) -> str:
    figures = [
        f"{name} = {text}"
        for vector in (test.statistic, test.parameter)
        if vector is not None
        for name, text in zip(vector.index, format_numbers(vector, max(1, digits - 2), na="NaN"))
    ]
    if test.p_value is not None:
        (p,) = format_pval(test.p_value, max(1, digits - 3))
        figures.append(f"p-value {p}" if p.startswith("<") else f"p-value = {p}")
    lines = ["", wrap(test.method, prefix="\t"), "", f"data:  {test.data_name}"]
    lines += [wrap(", ".join(figures)), *_alternative_lines(test, digits)]
    if test.conf_int is not None:
        lines.append(f"{format_number(100.0 * test.conf_level)} percent confidence interval:")
        lines.append(" " + " ".join(format_numbers(test.conf_int, digits)))
    if test.estimate is not None:
        lines += ["sample estimates:", vector_text(test.estimate, digits=digits)]
    return "\n".join([*lines, ""])
