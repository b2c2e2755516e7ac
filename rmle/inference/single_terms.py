"""`drop1` and `add1`: a model against each model that has one term fewer or more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing, match_arg, suggestion, warn
from rmle.engine.observations import Observations
from rmle.formatting import AnovaTable, format_number
from rmle.formulas.design import Design, build_design
from rmle.formulas.scopes import add_scope, drop_scope, update_formula
from rmle.formulas.terms import Terms, expand
from rmle.generics import no_method
from rmle.inference.submodels import Submodel, Submodels
from rmle.inference.tables import chisq_tail, f_tail, table_of, testable
from rmle.language.deparse import formula_text
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import GlmFit, LinearFit, Regression
from rmle.models.negative_binomial import NegativeBinomialFit
from rmle.models.regression import observe
from rmle.models.updating import arguments_for, scope_of

# Up to this width, one least-squares fit with every candidate is cheaper than a fit for each.
_MOST_COLUMNS_FITTED_AT_ONCE = 300


def extractAIC(fit: Any, scale: float = 0, k: float = 2) -> Floats:
    """The equivalent degrees of freedom and the AIC that `step` goes by, with penalty `k`.

    For an `lm` that is `n log(RSS / n) + k edf`, which differs from `AIC` by a constant, or
    Mallows' Cp if the error variance is given as `scale`.
    """
    check_criterion("extractAIC", fit, scale, k)
    # Rows of weight zero are counted here, as in R. They add the same to every model's edf.
    n_rows = fit.frame.n_rows
    edf = n_rows - fit.df_residual
    if isinstance(fit, NegativeBinomialFit):
        return np.array([edf, k * edf - fit.twologlik])
    if isinstance(fit, GlmFit):
        return np.array([edf, fit.aic + (k - 2) * edf])
    rss = fit.deviance if fit.df_residual else 0.0  # what a saturated fit leaves is rounding
    return np.array([edf, _normal_misfit(rss, n_rows, scale) + k * edf])


def check_criterion(verb: str, fit: Any, scale: Any, k: Any) -> None:
    if not isinstance(fit, Regression):
        no_method(verb, fit)
    for name, value in (("scale", scale), ("k", k)):
        if not (isinstance(value, (int, float, np.number)) and 0 <= value < np.inf):
            raise ValueError(f"'{name}' must be a number that is 0 or more, not {value!r}")


def _normal_misfit(rss: Any, n_rows: int, scale: float) -> Any:
    """-2 log-likelihood of normal errors, up to a constant, for a known variance or none (0)."""
    with np.errstate(divide="ignore"):
        return rss / scale - n_rows if scale else n_rows * np.log(rss / n_rows)


def drop1(
    object: Any, scope: Any = None, scale: float = 0, test: str = "none", k: float = 2
) -> AnovaTable:
    """Fit the model without each term in turn, and tabulate the changes.

    Args:
        object: A fit by `lm`, `glm` or `glm_nb`, whose theta stays as it is.
        scope: The terms to try, as a formula or a list of labels. By default, all those that are
            not part of an interaction.
        scale: The dispersion, if it is known. For an `lm`, Cp is then shown in place of AIC.
        test: "none", "Chisq" (or "LRT"), "F" or, for a GLM, "Rao".
        k: The penalty for each parameter; `log(n)` gives BIC.
    """
    check_criterion("drop1", object, scale, k)
    test = chosen_test(object, test)
    terms = object.terms
    if scope is None:
        dropped = drop_scope(terms)
    else:
        wanted = scope_terms(object, scope).labels if _is_formula(scope) else _labels(scope)
        dropped = [_own_label(terms, label) for label in wanted]
    submodels = Submodels.of(object, test == "Rao")
    models = submodels.fit_each([set(terms.labels) - {label} for label in dropped])
    return _Changes(submodels, submodels.full(), dropped, models, False).table(scale, test, k)


def add1(
    object: Any,
    scope: Any = None,
    scale: float = 0,
    test: str = "none",
    k: float = 2,
    *,
    data: Any = None,
    env: Mapping[str, Any] | None = None,
) -> AnovaTable:
    """Fit the model with each further term in turn, and tabulate the changes.

    Args:
        object: A fit by `lm`, `glm` or `glm_nb`, whose theta stays as it is.
        scope: The largest model, as a formula such as `"~ . + x"` or `"~ .^2"`, of which the
            terms whose margins are in the model are tried; or a list of labels.
        scale: As for `drop1`.
        test: As for `drop1`.
        k: As for `drop1`.
        data: The fit's data again, for an unpickled fit, which has only its own variables.
        env: Where to look for new names in place of the caller's variables.
    """
    check_criterion("add1", object, scale, k)
    test = chosen_test(object, test)
    if scope is None:
        raise ValueError('no terms in scope: say what may be added, as in scope="~ . + x"')
    if _is_formula(scope):
        upper = scope_terms(object, scope)
        added = add_scope(object.terms, upper)
        sources = [term_source(upper, label) for label in added]
    else:
        added = _labels(scope)
        sources = [f"({label})" for label in added]
    if not added:
        raise ValueError(f"no terms in scope for adding to object: {scope!r} has none that is new")
    return Additions(data, env).table(object, dict(zip(added, sources)), scale, test, k)


@dataclass(slots=True, eq=False)
class Additions:
    """Makes the tables of `add1` for fits to one set of data.

    From one step of a search to the next, the model and its candidates usually make up the same
    terms. Their columns, and their least-squares fit, are then kept.
    """

    data: Any
    env: Mapping[str, Any] | None
    _key: Any = None
    _combined: Submodels | None = None

    def table(
        self, fit: Regression, sources: Mapping[str, str], scale: float, test: str, k: float
    ) -> AnovaTable:
        """The table for terms given by their labels and their text in a formula."""
        combined = self._with_candidates(fit, sources.values())
        observations, n_used = combined.observations, combined.n_used
        if (n_rows := observations.frame.n_rows) != fit.frame.n_rows:
            warn(f"using the {n_rows}/{fit.frame.n_rows} rows from a combined fit")
        terms = observations.frame.schema.terms
        label_of = _labels_by_variables(terms)
        present = {label_of[variables] for variables in _labels_by_variables(fit.terms)}
        wanted = [present | {_own_label(terms, source, label_of)} for source in sources.values()]
        contrasts = arguments_for(fit, terms.text)["contrasts"]
        recoded, chosen = _coded_apart(observations, contrasts, [present, *wanted])
        submodels = combined if recoded is observations else Submodels(fit, recoded, n_used, None)
        names = recoded.design.names
        is_narrow = len(names) <= min(_MOST_COLUMNS_FITTED_AT_ONCE, n_used // 2)
        if fit.family.is_linear and is_narrow and submodels.whole is None:
            submodels.whole = submodels.solve(recoded)
        submodels = replace(submodels, parent=fit, for_scores=test == "Rao", _warned=set())
        known = dict(zip(fit.design.names, fit.solution.coefficients))
        base = submodels.fit(chosen[0], np.array([known.get(name, 0.0) for name in names]))
        models = submodels.fit_each(chosen[1:], base.coefficients)
        return _Changes(submodels, base, list(sources), models, True).table(scale, test, k)

    def _with_candidates(self, fit: Regression, sources: Iterable[str]) -> Submodels:
        formula = update_formula(fit.terms, " + ".join(["~ .", *sources]))
        terms = _labels_by_variables(expand(formula))
        # The order of interactions can change how their factors are coded.
        key = set(terms), [variables for variables in terms if len(variables) > 1]
        if self._combined is None or key != self._key:
            scope = scope_of(fit.frame, fit.arguments, self.data, self.env)
            observations, n_used = observe(scope, arguments_for(fit, formula), fit.family)
            self._key, self._combined = key, Submodels(fit, observations, n_used, None)
        return self._combined


def _coded_apart(
    observations: Observations, contrasts: Any, models: Sequence[set[str]]
) -> tuple[Observations, list[Collection[str]]]:
    """A design that has each model's terms as that model alone would code them, and their labels.

    Whether a factor gets contrasts depends on the other terms. R codes all candidates together,
    and so may fit less than the model: with `x` on offer, it takes a slope away from `x:f`.
    """
    schema, design = observations.frame.schema, observations.design
    if not any(coding for term in design.terms for coding in term.codings):
        return observations, list(models)
    coded = {(term.label, term.widths): term for term in design.terms}
    chosen: list[Collection[str]] = []
    for model in models:
        places = [place for place, label in enumerate(schema.terms.labels) if label in model]
        terms = replace(
            schema.terms,
            terms=tuple(schema.terms.terms[place] for place in places),
            labels=tuple(schema.terms.labels[place] for place in places),
        )
        own = build_design(replace(schema, terms=terms), contrasts).terms
        for term in own:
            if (key := (term.label, term.widths)) not in coded:
                coded[key] = replace(term, label=str(key))
        chosen.append([coded[term.label, term.widths].label for term in own])
    if len(coded) > len(design.terms):
        observations = observations.under(Design(coded.values()))
    return observations, chosen


def chosen_test(fit: Regression, test: Any) -> str:
    tests = ("none", "Chisq", "LRT", "F", *(["Rao"] if isinstance(fit, GlmFit) else []))
    test = match_arg("test", "none" if test is None or test is False else test, tests)
    return "LRT" if test == "Chisq" else test


def scope_terms(fit: Regression, scope: Any) -> Terms:
    """The terms of a scope: a formula in which `.` is the fit's own, or another fit."""
    if not _is_formula(scope):
        raise TypeError(f'a scope must be a formula such as "~ . + x", or a fit, not {scope!r}')
    return expand(update_formula(fit.terms, scope if isinstance(scope, str) else scope.formula))


def term_source(terms: Terms, label: str) -> str:
    return terms.sources[terms.labels.index(label)]


def _is_formula(scope: Any) -> bool:
    return isinstance(scope, Regression) or (isinstance(scope, str) and "~" in scope)


def _labels(scope: Any) -> list[str]:
    labels = [scope] if isinstance(scope, str) or not np.iterable(scope) else list(scope)
    if not all(isinstance(label, str) for label in labels):
        raise TypeError(f"'scope' must be a formula or a list of term labels, not {scope!r}")
    return labels


def _labels_by_variables(terms: Terms) -> dict[frozenset[str], str]:
    names = terms.variable_labels
    return {
        frozenset(names[i] for i in term): label for term, label in zip(terms.terms, terms.labels)
    }


def _own_label(
    terms: Terms, text: str, label_of: Mapping[frozenset[str], str] | None = None
) -> str:
    """The label that `terms` has for a term, which may be `b:a` for `a:b`."""
    if text in terms.labels:
        return text
    found = list(_labels_by_variables(expand(f"~ {text}", terms.variable_labels)))
    label_of = label_of or _labels_by_variables(terms)
    if len(found) != 1 or found[0] not in label_of:
        raise ValueError(
            f"scope is not a subset of term labels: '{text}' is not one of "
            f"{listing(terms.labels)}.{suggestion(text, terms.labels)}"
        )
    return label_of[found[0]]


@dataclass(frozen=True, slots=True)
class _Changes:
    """A `base` model, and the `models` that add or drop each of the terms named in `labels`."""

    submodels: Submodels
    base: Submodel
    labels: Sequence[str]
    models: Sequence[Submodel]
    adds: bool

    @np.errstate(all="ignore")
    def table(self, scale: float, test: str, k: float) -> AnovaTable:
        fit, base, sign = self.submodels.parent, self.base, -1 if self.adds else 1
        is_lm, family = isinstance(fit, LinearFit), fit.family
        # A change that leaves the rank as it is leaves the model as it is.
        models = [base, *(base if model.rank == base.rank else model for model in self.models)]
        ranks, deviances = np.array([(model.rank, model.deviance) for model in models]).T
        if is_lm:
            deviances[ranks == self.submodels.n_used] = 0

        def changes(values: Floats) -> Floats:
            return np.append(np.nan, np.maximum(sign * (values[1:] - values[0]), 0))

        dispersion = scale or shown_dispersion(fit)
        if family.variance_functions.name == "constant" and family.log_likelihood:
            misfits = _normal_misfit(deviances, self.submodels.observations.frame.n_rows, scale)
        else:
            misfits = deviances / dispersion
        criteria, df = misfits + k * ranks, changes(-ranks)
        if is_lm:
            columns = {"Df": df, "Sum of Sq": changes(deviances), "RSS": deviances}
            columns["Cp" if scale else "AIC"] = criteria
        else:
            columns = {"Df": df, "Deviance": deviances}
            if family.log_likelihood:
                columns["AIC"] = criteria + (extractAIC(fit, k=k)[1] - criteria[0])
        if test == "F":
            self._warn_of_fixed_dispersion()
            df_scale = self.submodels.n_used - (ranks if self.adds else ranks[0])
            variances = (deviances if self.adds else deviances[0]) / df_scale
            variances = np.where(df_scale > 0, variances, np.nan)
            ratios = testable(changes(deviances) / df / variances, df)
            columns |= {"F value": ratios, "Pr(>F)": f_tail(ratios, df, df_scale)}
        elif test != "none":
            if test == "LRT":
                statistics, names = changes(misfits), ("LRT", "scaled dev.")
            else:
                statistics, names = self._scores() / dispersion, ("Rao score", "scaled Rao sc.")
            if not is_lm:
                columns[names[dispersion != 1]] = statistics
            columns["Pr(>Chi)"] = chisq_tail(statistics, df)
        heading = [f"Single term {'additions' if self.adds else 'deletions'}", "\nModel:"]
        heading.append(formula_text(fit.terms.formula))
        if scale:
            heading.append(f"\nscale:  {format_number(float(scale))} \n")
        return table_of(heading, ["<none>", *self.labels], columns)

    def _scores(self) -> Floats:
        pairs = ((self.base, model) if self.adds else (model, self.base) for model in self.models)
        return np.array([np.nan, *(self.submodels.score(*pair) for pair in pairs)])

    def _warn_of_fixed_dispersion(self) -> None:
        name = self.submodels.parent.family.family
        if name in ("binomial", "poisson"):
            quote = "" if self.adds else "'"
            warn(f"F test assumes {quote}quasi{name}{quote} family")
