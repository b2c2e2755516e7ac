"""`step` and `stepAIC`: change one term at a time for as long as the AIC falls."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rmle.conditions import listing, match_arg
from rmle.formatting import AnovaTable, format_number, round
from rmle.formulas.scopes import add_scope, drop_scope
from rmle.formulas.terms import Terms
from rmle.generics import update
from rmle.inference.single_terms import (
    Additions,
    check_criterion,
    chosen_test,
    drop1,
    extractAIC,
    scope_terms,
    term_source,
)
from rmle.inference.tables import PlainTable, chisq_tail, falls, table_of
from rmle.language.deparse import formula_text
from rmle.models.fit import LinearFit, Regression
from rmle.models.negative_binomial import NegativeBinomialFit
from rmle.sources.progress import Progress, print_above

_UNCHANGED = "<none>"
_NAMES_IN_MASS = {"Pr(>Chi)": "Pr(Chi)", "Pr(>F)": "Pr(F)"}


def step(
    object: Any,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    keep: Callable[[Any, float], Any] | None = None,
    steps: int = 1000,
    k: float = 2,
    *,
    test: str = "none",
    data: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
    """Choose a model by AIC, adding or dropping one term at a time.

    Args:
        object: The fit to start from, by `lm`, `glm` or `glm_nb`.
        scope: The largest model, as a formula in which `.` is the starting one, or a dict of the
            "lower" and "upper" formulas. By default the starting model is the largest.
        scale: For an `lm`, a known error variance; the criterion is then Cp.
        direction: "both", "backward" or "forward". The default is "both" if there is a `scope`,
            and otherwise "backward".
        trace: Whether to print each step.
        keep: A function of each fit on the way and its AIC, whose values are listed in `.keep`.
        steps: The most steps to take.
        k: The penalty for each parameter; `log(n)` gives BIC.
        test: A test to show in the trace, as for `drop1`.
        data: The fit's data again, for an unpickled fit, which has only its own variables.
        env: Where to look for new names in place of the caller's variables.

    Returns:
        The final fit, with the steps that were taken in `.anova`.
    """
    search = _Search.of("step", object, scope, scale, direction, k, test, data, env)
    return search.run(object, trace, keep, steps)


def stepAIC(
    object: Any,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    keep: Callable[[Any, float], Any] | None = None,
    steps: int = 1000,
    *,
    k: float = 2,
    test: str = "none",
    data: Any = None,
    env: Mapping[str, Any] | None = None,
) -> Any:
    """MASS's version of `step`, with the same arguments.

    For a fit by `glm_nb` it estimates θ again for every candidate, where `step` holds it fixed.
    Its `.anova` prints with the first and the final model above it.
    """
    search = _Search.of("stepAIC", object, scope, scale, direction, k, test, data, env)
    return search.run(object, trace, keep, steps)


@dataclass(frozen=True, slots=True)
class _Search:
    """Terms outside `lower` are dropped if it goes `backward`, and any in `upper` are added."""

    verb: str
    lower: Terms | None
    upper: Terms | None
    backward: bool
    scale: float
    k: float
    test: str
    additions: Additions

    @classmethod
    def of(
        cls,
        verb: str,
        fit: Regression,
        scope: Any,
        scale: float,
        direction: str | None,
        k: float,
        test: str,
        data: Any,
        env: Mapping[str, Any] | None,
    ) -> _Search:
        check_criterion(verb, fit, scale, k)
        if direction is None:
            direction = "backward" if scope is None else "both"
        direction = match_arg("direction", direction, ("both", "backward", "forward"))
        ends = scope if isinstance(scope, Mapping) else {"upper": fit if scope is None else scope}
        if unknown := ends.keys() - {"lower", "upper"}:
            raise ValueError(f"'scope' may have 'lower' and 'upper', but not {listing(unknown)}")
        lower, upper = (
            None if ends.get(end) is None else scope_terms(fit, ends[end])
            for end in ("lower", "upper")
        )
        # These refuse a model that does not lie between the two.
        drop_scope(fit.terms, lower)
        add_scope(fit.terms, upper or fit.terms)
        upper = None if direction == "backward" else upper
        test = chosen_test(fit, test)
        return cls(verb, lower, upper, direction != "forward", scale, k, test, Additions(data, env))

    def run(
        self, fit: Regression, trace: int, keep: Callable[[Any, float], Any] | None, steps: int
    ) -> Regression:
        first, aic = fit, self.criterion(fit)
        if not math.isfinite(aic):
            what = "not defined" if math.isnan(aic) else "-infinity" if aic < 0 else "infinite"
            raise ValueError(
                f"AIC is {what} for this model, so '{self.verb}' cannot proceed; "
                'compare its terms with drop1(fit, test="F")'
            )

        def show(result: object) -> None:
            if trace:
                print_above(str(result))

        show(f"Start:  {_state_text(fit, aic)}")
        path = [("", fit.df_residual, fit.deviance, aic)]
        kept = [keep(fit, aic)] if keep else None
        with Progress(self.verb, "steps") as progress:
            while len(path) <= steps and (change := self.best_change(fit, show)):
                fit = self.changed(fit, change)
                before, aic = aic, self.criterion(fit)
                show(f"\nStep:  {_state_text(fit, aic)}")
                # A table's AIC holds the dispersion fixed, so the refit may turn out no better.
                if aic >= before + 1e-7:
                    break
                path.append((change, fit.df_residual, fit.deviance, aic))
                if keep and kept is not None:
                    kept.append(keep(fit, aic))
                progress.advance()
        return replace(fit, anova=self.path_table(path, first, fit), keep=kept)

    def criterion(self, fit: Regression) -> float:
        return float(extractAIC(fit, self.scale, self.k)[1])

    def best_change(self, fit: Regression, show: Callable[[Any], None]) -> str | None:
        """Such as "- x", or `None` if no change lowers the criterion."""
        tables = []
        if self.backward and (labels := drop_scope(fit.terms, self.lower)):
            tables.append(self.candidates(fit, "-", labels))
            if len(redundant := tables[0].index[tables[0]["Df"] == 0]):
                return redundant[-1]
        if self.upper and (labels := add_scope(fit.terms, self.upper)):
            tables.append(self.candidates(fit, "+", labels).iloc[len(tables) :])
        if not tables:
            return None
        table = pd.concat(tables) if len(tables) > 1 else tables[0]
        order = np.argsort(table["Cp" if "Cp" in table else "AIC"].to_numpy(), kind="stable")
        table = table.iloc[order[table["Df"].to_numpy()[order] != 0]]
        show(AnovaTable((), table))
        return None if table.index[0] == _UNCHANGED else table.index[0]

    def candidates(self, fit: Regression, sign: str, labels: Sequence[str]) -> pd.DataFrame:
        changes = [f"{sign} {label}" for label in labels]
        if self.verb == "stepAIC" and isinstance(fit, NegativeBinomialFit):
            table = self.refitted_candidates(fit, changes)
        elif sign == "-":
            table = drop1(fit, labels, self.scale, self.test, self.k).table
        else:
            sources = {label: self.source(fit, f"+ {label}") for label in labels}
            table = self.additions.table(fit, sources, self.scale, self.test, self.k).table
        table.index = pd.Index([_UNCHANGED, *changes])
        if self.verb == "stepAIC" and self.test != "none":
            of_lm = {"F value": "F Value"} if isinstance(fit, LinearFit) else {}
            return table.rename(columns=_NAMES_IN_MASS | of_lm)
        return table

    def refitted_candidates(self, fit: Regression, changes: Sequence[str]) -> pd.DataFrame:
        fits = (self.changed(fit, change) for change in changes)
        edf, aic = np.array([extractAIC(each, k=self.k) for each in (fit, *fits)]).T
        df = np.append(np.nan, np.abs(edf[1:] - edf[0]))
        columns = {"Df": df, "AIC": aic}
        if match_arg("test", self.test, ("none", "LRT")) == "LRT":
            misfits = aic - self.k * edf
            statistics = np.append(np.nan, np.abs(misfits[1:] - misfits[0]))
            columns |= {"LRT": statistics, "Pr(>Chi)": chisq_tail(statistics, df)}
        return table_of((), [_UNCHANGED, *changes], columns).table

    def source(self, fit: Regression, change: str) -> str:
        terms = fit.terms if change.startswith("-") else self.upper
        assert terms is not None
        return term_source(terms, change[2:])

    def changed(self, fit: Regression, change: str) -> Regression:
        data, env = self.additions.data, self.additions.env
        given = {} if data is None else {"data": data}
        formula = f"~ . {change[0]} {self.source(fit, change)}"
        new = update(fit, formula, env=env, **given)
        if new.frame.n_rows != fit.frame.n_rows:
            raise ValueError(
                f"number of rows in use has changed: remove missing values? The step '{change}' "
                f"goes from {fit.frame.n_rows} rows to {new.frame.n_rows}, so the AICs cannot be "
                "compared. Start from a fit to data.dropna(subset=[...]), with every variable "
                "of the scope"
            )
        return new

    def path_table(self, path: Sequence[Any], first: Regression, last: Regression) -> Any:
        changes, df, deviances, criteria = zip(*path)
        uses_cp = self.scale > 0 and isinstance(first, LinearFit)
        columns = {
            "Step": changes,
            "Df": 0.0 - falls(df) if self.verb == "step" else np.abs(falls(df)),
            "Deviance": np.abs(falls(deviances)) * (falls(df) != 0),
            "Resid. Df": df,
            "Resid. Dev": deviances,
            "Cp" if uses_cp else "AIC": criteria,
        }
        table = pd.DataFrame(columns, pd.RangeIndex(1, len(path) + 1))
        if self.verb == "step":
            return table
        heading = (
            "Stepwise Model Path \nAnalysis of Deviance Table",
            f"\nInitial Model:\n{formula_text(first.terms.formula)}",
            f"\nFinal Model:\n{formula_text(last.terms.formula)}\n\n",
        )
        return PlainTable(heading, table)


def _state_text(fit: Regression, aic: float) -> str:
    return f"AIC={format_number(round(aic, 2))}\n{formula_text(fit.terms.formula)}\n"
