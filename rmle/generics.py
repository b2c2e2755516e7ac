"""R's generic verbs. Each model registers its own methods with `@verb.register`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import singledispatch, wraps
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from rmle.conditions import listing, refuse_unsupported, suggestion

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

T = TypeVar("T")

__all__ = [
    "anova",
    "coef",
    "coefficients",
    "confint",
    "deviance",
    "df_residual",
    "family",
    "fitted",
    "fitted_values",
    "formula",
    "logLik",
    "model_frame",
    "model_matrix",
    "nobs",
    "plot",
    "predict",
    "resid",
    "residuals",
    "sigma",
    "summary",
    "update",
    "vcov",
    "weights",
]


def no_method(name: str, object: object) -> NoReturn:
    raise TypeError(
        f"{name}() has no method for an object of type '{type(object).__name__}'; "
        "pass a fitted model that supports it"
    )


def verb(default: Callable[..., T]) -> _SingleDispatchCallable[T]:
    """`singledispatch`, but a call that does not suit the method is refused in the verb's name."""
    generic = singledispatch(default)

    @wraps(generic)
    def call(*args: Any, **kwargs: Any) -> T:
        method = generic.dispatch(type(args[0] if args else kwargs.get("object", kwargs.get("x"))))
        try:
            return method(*args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # it came from inside
                raise
            reason = str(error).partition("() ")[2]
        name = default.__name__
        if "unexpected keyword" in reason:
            refuse_unsupported(name, kwargs.keys() - inspect.signature(method).parameters.keys())
        raise TypeError(f"{name}() {reason}")

    return cast("_SingleDispatchCallable[T]", call)


@singledispatch
def render(object: Any) -> str:
    """The text that R prints for a result, with no final newline."""
    no_method("render", object)


class Printed:
    """A result whose `repr` and `str` are R's text, as registered with `render`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return render(self)


class Abbreviated:
    """Lets a component be named by its start, as R's `$` does: `fit.coef`, `fit.resid`."""

    __slots__ = ()

    if not TYPE_CHECKING:  # or else type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            known = [] if name.startswith("_") else [n for n in dir(self) if not n.startswith("_")]
            begun = [each for each in known if each.startswith(name) and each != name]
            if len(begun) == 1 and name not in known:
                return getattr(self, begun[0])
            hint = f" It could be {listing(begun)}." if begun else suggestion(name, known)
            raise AttributeError(f"this {type(self).__name__} has no component '{name}'.{hint}")


@verb
def coef(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The estimates, as a Series labelled by R's names. An aliased coefficient is NaN."""
    no_method("coef", object)


@verb
def vcov(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The covariance matrix of the estimates, as a labelled DataFrame."""
    no_method("vcov", object)


@verb
def logLik(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The maximised log-likelihood: a float that also has `.df` and `.nobs`."""
    no_method("logLik", object)


@verb
def nobs(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The number of observations used, not counting those of weight zero."""
    no_method("nobs", object)


@verb
def deviance(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The residual deviance; for a linear model, the residual sum of squares."""
    no_method("deviance", object)


@verb
def df_residual(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The residual degrees of freedom."""
    no_method("df_residual", object)


@verb
def sigma(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The residual standard deviation; for a GLM, the square root of the dispersion."""
    no_method("sigma", object)


@verb
def fitted(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The fitted means, one for each row."""
    no_method("fitted", object)


@verb
def residuals(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Residuals, one for each row.

    For a regression, `type` is "deviance", "pearson", "working", "response" or "partial".
    """
    no_method("residuals", object)


@verb
def weights(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The "prior" or "working" weights, by `type`; `None` for an unweighted `lm`."""
    no_method("weights", object)


@verb
def predict(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Predictions for `newdata`, or for the fitted rows when it is left out.

    A regression takes `type`, `se_fit`, `interval`, `level` and `terms`, as in R.
    """
    no_method("predict", object)


@verb
def summary(object: Any, *args: Any, **kwargs: Any) -> Any:
    """R's summary of a fit: it prints as in R and has R's components, such as `.coefficients`."""
    no_method("summary", object)


@verb
def confint(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Confidence intervals for `parm` at `level`; by profile likelihood for `glm` and `mle`."""
    no_method("confint", object)


@verb
def anova(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The sequential table of one fit, or the comparison of several, with R's `test`."""
    no_method("anova", object)


@verb
def update(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Fit again with another formula (`". ~ . + x"`) or other arguments."""
    no_method("update", object)


@verb
def family(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The family of a regression; `gaussian()` for `lm`."""
    no_method("family", object)


@verb
def formula(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The model's formula, as a string."""
    no_method("formula", object)


@verb
def model_matrix(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The design matrix of a fit, or of a formula and `data`, with R's column names."""
    no_method("model_matrix", object)


@verb
def model_frame(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The variables of a fit, or of a formula and `data`, on the rows that are used."""
    no_method("model_frame", object)


@verb
def plot(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Draw a fit's diagnostics, a tree, a correlogram or `y` against `x`, with matplotlib."""
    no_method("plot", object)


coefficients = coef
fitted_values = fitted
resid = residuals
