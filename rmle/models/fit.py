"""Fitted regressions, with R's components."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rmle.engine.observations import Block
from rmle.formulas.contrasts import default_contrasts
from rmle.formulas.terms import Terms
from rmle.generics import Abbreviated, Printed
from rmle.language.calls import ModelCall
from rmle.language.values import Matrix
from rmle.models.rows import FittedRows
from rmle.models.solved import Solved


@lru_cache(maxsize=256)
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype=str)


def labels(names: Any) -> pd.Index:
    """An index of names. Building one costs a tenth of a small fit, so they are shared."""
    return _index(tuple(names)).view()


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Solved, Printed, Abbreviated):
    """What `lm` and `glm` fits share.

    `arguments` are those of the call but the formula and data, with arrays replaced by the names
    under which the frame keeps them.
    """

    call: ModelCall
    arguments: Mapping[str, Any]
    # What `step` adds to the fit that it ends with.
    anova: Any = field(default=None, kw_only=True)
    keep: Any = field(default=None, kw_only=True)

    @property
    def terms(self) -> Terms:
        return self.frame.schema.terms

    @property
    def formula(self) -> str:
        return self.terms.text

    @property
    def coefficients(self) -> pd.Series:
        estimates = self.solution.coefficients.copy()
        if self.solution.triangle.columns is not None:
            estimates[~self.solution.estimated] = np.nan
        return pd.Series(estimates, labels(self.design.names), copy=False)

    @property
    def estimated_names(self) -> list[str]:
        """The names of the coefficients that are not aliased."""
        names, columns = self.design.names, self.solution.triangle.columns
        return names if columns is None else [names[column] for column in columns]

    @property
    def assign(self) -> np.ndarray:
        """For each column, the number of its term: 0 for the intercept."""
        widths = [len(term.names) for term in self.design.terms]
        return np.repeat(np.arange(len(widths)) + (not self.design.has_intercept), widths)

    @property
    def xlevels(self) -> dict[str, list[str]]:
        inputs = self.frame.schema.predictors
        return {e.label: list(e.levels) for e in inputs if e.levels and not e.is_logical}

    @property
    def contrasts(self) -> dict[str, Any]:
        """For each factor, the name of its contrasts or the matrix that was given."""
        given = self.arguments.get("contrasts") or {}
        chosen = {}
        for each in self.frame.schema.predictors:
            choice = given.get(each.label.strip("`"), each.contrasts)
            if isinstance(choice, Matrix):
                choice = pd.DataFrame(choice.values.T, each.levels, choice.names)
            if each.levels:
                chosen[each.label] = default_contrasts(each.ordered) if choice is None else choice
        return deepcopy(chosen)

    @property
    def na_action(self) -> pd.Series | None:
        """The numbers, from 1, of the rows dropped for missing values, under the rows' labels."""
        return self.frame.dropped_rows()

    @property
    def x(self) -> Any:
        """The model matrix."""
        return self.observations.model_matrix()

    @property
    def model(self) -> Any:
        return self.frame.to_pandas()

    def means(self, pad: bool) -> Any:
        mean = self.family.mean
        if mean is None:
            return self.per_row(lambda rows: rows.mu, pad=pad)
        dispersion = self.dispersion
        return self.per_row(lambda rows: mean(rows.mu, dispersion), pad=pad)

    @property
    def fitted_values(self) -> Any:
        return self.means(pad=False)

    @property
    def residuals(self) -> Any:
        """The working residuals, as in R; `residuals(fit)` offers the other kinds."""
        return self.per_row(FittedRows.working_residuals)

    @property
    def y(self) -> Any:
        scale = self.family.response_scale
        return self.per_row(
            lambda rows: rows.block.part.response[rows.block.rows] if scale else rows.y
        )

    @property
    def offset(self) -> Any:
        has_offset = bool(self.frame.schema.offsets)
        return self.observations.per_row(Block.offsets, pad=False) if has_offset else None

    @property
    def n_parameters(self) -> int:
        return self.rank + self.family.n_scale_parameters


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Regression):
    """The result of `lm`."""

    @property
    def is_weighted(self) -> bool:
        return "weights" in self.frame.schema.extras

    @cached_property
    def weights_vary(self) -> bool:
        def ends(block: Block) -> set[float]:
            return {block.prior_weights().min(), block.prior_weights().max()}

        return self.is_weighted and len(self._outcomes.fold(ends, lambda a, b: a | b)) > 1

    @property
    def weights(self) -> Any:
        return self.per_row(FittedRows.prior_weights) if self.is_weighted else None


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(Regression):
    """The result of `glm`."""

    @property
    def df_null(self) -> int:
        return self.n_used - self.design.has_intercept

    @property
    def iter(self) -> int:
        return self.solution.iterations

    @property
    def converged(self) -> bool:
        return bool(self.solution.converged)

    @property
    def boundary(self) -> bool:
        """Whether the maximum lies on the edge of the region of valid means."""
        return bool(self.solution.on_edge)

    @property
    def infinite(self) -> list[str]:
        """The coefficients that have no finite maximum-likelihood estimate."""
        separation = self.solution.separation
        return [self.design.names[column] for column in separation.infinite] if separation else []

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def linear_predictors(self) -> Any:
        return self.per_row(lambda rows: rows.eta)

    @property
    def weights(self) -> Any:
        """The working weights, as in R; `weights(fit)` gives the prior ones."""
        return self.per_row(FittedRows.working_weights)

    @property
    def prior_weights(self) -> Any:
        return self.per_row(FittedRows.prior_weights)

    def caveats(self) -> list[str]:
        """What a reader of the coefficient table must be told, in a warning and in the summary."""
        notes = []
        if separation := self.solution.separation:
            names, others = self.infinite, len(separation.undetermined)
            verb = "coefficient of {} is" if len(names) == 1 else "coefficients of {} are"
            notes.append(
                f"No finite maximum exists: the {verb.format(', '.join(names))} infinite, since "
                f"{separation.n_rows} of the rows can be fitted exactly (separation). The table "
                "shows where the iteration stopped, and Wald tests of those are meaningless."
                + (f" So are those of {others} more, left undetermined." if others else "")
            )
        if self.boundary:
            notes.append(
                "The maximum is on the boundary of the valid region: some fitted means are at the "
                "end of their range, so the usual standard errors do not hold."
            )
        return notes
