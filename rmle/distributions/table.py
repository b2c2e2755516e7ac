"""The table of distributions: parameters, their valid values, support and formulas."""

from __future__ import annotations

from numpy import float64, inf, isfinite, rint

from rmle.distributions import closed_forms, counts, gamma_beta, noncentral, noncentral_t, shortcuts
from rmle.distributions.elementwise import Operand, choose
from rmle.distributions.law import Law, is_whole, is_whole_or_warn


def _real_line(*parameters: Operand) -> tuple[float, float]:
    return -inf, inf


def _half_line(*parameters: Operand) -> tuple[float, float]:
    return 0.0, inf


def _zero_if(degenerate: Operand) -> tuple[float, Operand]:
    return 0.0, choose(degenerate, 0.0, inf)


def _has_scale(location: Operand, scale: Operand) -> Operand:
    return (location == location) & (scale > 0)


def _has_scale_or_none(location: Operand, scale: Operand) -> Operand:
    return (location == location) & (scale >= 0)


def _both_positive(first: Operand, second: Operand) -> Operand:
    return (first > 0) & (second > 0)


def _neither_negative(first: Operand, second: Operand) -> Operand:
    return (first >= 0) & (second >= 0)


def _has_trials(size: Operand, prob: Operand) -> Operand:
    return _is_amount(size) & (prob >= 0) & (prob <= 1)


def _is_amount(value: Operand) -> Operand:
    return (value >= 0) & (value < inf)


NORM = Law(
    ("mean", "sd"),
    _has_scale_or_none,
    _real_line,
    closed_forms.norm_log_density,
    closed_forms.norm_area,
    closed_forms.norm_quantile,
    density=closed_forms.norm_density,
    ends_first=True,
    shortcut=shortcuts.norm,
)
LNORM = Law(
    ("meanlog", "sdlog"),
    _has_scale_or_none,
    _half_line,
    closed_forms.lnorm_log_density,
    closed_forms.lnorm_area,
    closed_forms.lnorm_quantile,
    ends_first=True,
)
_EXP_BY_SCALE = Law(
    ("scale",),
    lambda scale: scale >= 0,
    _half_line,
    closed_forms.exp_log_density,
    closed_forms.exp_area,
    closed_forms.exp_quantile,
    density=closed_forms.exp_density,
)
WEIBULL = Law(
    ("shape", "scale"),
    _both_positive,
    _half_line,
    closed_forms.weibull_log_density,
    closed_forms.weibull_area,
    closed_forms.weibull_quantile,
)
LOGIS = Law(
    ("location", "scale"),
    _has_scale,
    _real_line,
    closed_forms.logis_log_density,
    closed_forms.logis_area,
    closed_forms.logis_quantile,
    valid_for_quantile=_has_scale_or_none,
    ends_first=True,
)
CAUCHY = Law(
    ("location", "scale"),
    _has_scale,
    lambda location, scale: (choose(scale == 0, location, -inf), choose(scale == 0, location, inf)),
    closed_forms.cauchy_log_density,
    closed_forms.cauchy_area,
    closed_forms.cauchy_quantile,
    valid_for_quantile=_has_scale_or_none,
)
UNIF = Law(
    ("min", "max"),
    lambda low, high: low <= high,
    lambda low, high: (low, high),
    closed_forms.unif_log_density,
    closed_forms.unif_area,
    closed_forms.unif_quantile,
    density=closed_forms.unif_density,
    valid_for_area=lambda low, high: (low <= high) & isfinite(low) & isfinite(high),
)
GAMMA = Law(
    ("shape", "scale"),
    lambda shape, scale: (shape >= 0) & (scale > 0),
    _half_line,
    gamma_beta.gamma_log_density,
    gamma_beta.gamma_area,
    gamma_beta.gamma_quantile,
    ends_first=True,
)
BETA = Law(
    ("shape1", "shape2"),
    _neither_negative,
    lambda a, b: (0.0, 1.0),
    gamma_beta.beta_log_density,
    gamma_beta.beta_area,
    gamma_beta.beta_quantile,
)
T = Law(
    ("df",),
    lambda df: df > 0,
    _real_line,
    gamma_beta.t_log_density,
    gamma_beta.t_area,
    gamma_beta.t_quantile,
    ends_first=True,
)
F = Law(
    ("df1", "df2"),
    _both_positive,
    _half_line,
    gamma_beta.f_log_density,
    gamma_beta.f_area,
    gamma_beta.f_quantile,
)
POIS = Law(
    ("lambda_",),
    lambda mean: mean >= 0,
    lambda mean: _zero_if(mean == 0),
    counts.pois_log_density,
    counts.pois_area,
    counts.pois_quantile,
    discrete=True,
    valid_for_quantile=_is_amount,
    shortcut=shortcuts.pois,
)
BINOM = Law(
    ("size", "prob"),
    lambda size, prob: (size >= 0) & is_whole(size) & (prob >= 0) & (prob <= 1),
    lambda size, prob: (0.0, rint(size)),
    counts.binom_log_density,
    counts.binom_area,
    counts.binom_quantile,
    discrete=True,
    valid_for_area=lambda size, prob: _has_trials(size, prob) & is_whole_or_warn("n", size),
    valid_for_quantile=_has_trials,
    shortcut=shortcuts.binom,
)
GEOM = Law(
    ("prob",),
    lambda prob: (prob > 0) & (prob <= 1),
    lambda prob: _zero_if(prob == 1),
    counts.geom_log_density,
    counts.geom_area,
    counts.geom_quantile,
    discrete=True,
)
NBINOM = Law(
    ("size", "prob"),
    lambda size, prob: (size >= 0) & (prob > 0) & (prob <= 1),
    lambda size, prob: _zero_if((size == 0) | (prob == 1)),
    counts.nbinom_log_density,
    counts.nbinom_area,
    counts.nbinom_quantile,
    discrete=True,
    valid_for_area=lambda size, prob: _has_trials(size, prob) & (prob > 0),
    shortcut=shortcuts.nbinom,
)
NBINOM_MU = Law(
    ("size", "mu"),
    _neither_negative,
    lambda size, mean: _zero_if((size == 0) | (mean == 0)),
    counts.nbinom_mu_log_density,
    counts.nbinom_mu_area,
    counts.nbinom_mu_quantile,
    discrete=True,
    valid_for_area=lambda size, mean: _neither_negative(size, mean) & (mean < inf),
    shortcut=shortcuts.nbinom_mu,
)
GAMMA_RATE = GAMMA.restated(("shape", "rate"), lambda shape, rate: (shape, 1 / rate))
CHISQ = GAMMA.restated(("df",), lambda df: (df / 2, float64(2)))
EXP = _EXP_BY_SCALE.restated(("rate",), lambda rate: (1 / rate,))


NONCENTRAL_CHISQ = Law(
    ("df", "ncp"),
    lambda df, ncp: _is_amount(df) & _is_amount(ncp),
    _half_line,
    noncentral.chisq_log_density,
    noncentral.chisq_area,
    noncentral.chisq_quantile,
    block=256,
)
NONCENTRAL_BETA = Law(
    ("shape1", "shape2", "ncp"),
    lambda a, b, ncp: _both_positive(a, b) & _is_amount(a + b) & _is_amount(ncp),
    lambda a, b, ncp: (0.0, 1.0),
    noncentral.beta_log_density,
    noncentral.beta_area,
    noncentral.beta_quantile,
    block=256,
)
NONCENTRAL_F = Law(
    ("df1", "df2", "ncp"),
    lambda df1, df2, ncp: _both_positive(df1, df2) & _is_amount(ncp),
    _half_line,
    noncentral.f_log_density,
    noncentral.f_area,
    noncentral.f_quantile,
    block=256,
)
NONCENTRAL_T = Law(
    ("df", "ncp"),
    lambda df, ncp: (df > 0) & (ncp == ncp),
    _real_line,
    noncentral_t.log_density,
    noncentral_t.area,
    noncentral_t.quantile,
    block=256,
)
