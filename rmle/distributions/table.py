"""The table of distributions: parameters, their valid values, support and formulas."""

from __future__ import annotations

from numpy import float64, inf, isnan

from rmle.distributions import closed_forms, counts, gamma_beta
from rmle.distributions.elementwise import Operand, choose
from rmle.distributions.law import Law, is_whole


def _real_line(*parameters: Operand) -> tuple[float, float]:
    return -inf, inf


def _half_line(*parameters: Operand) -> tuple[float, float]:
    return 0.0, inf


def _zero_if(degenerate: Operand) -> tuple[float, Operand]:
    return 0.0, choose(degenerate, 0.0, inf)


def _has_scale(location: Operand, scale: Operand) -> Operand:
    return ~isnan(location) & (scale > 0)


def _has_scale_or_none(location: Operand, scale: Operand) -> Operand:
    return (location == location) & (scale >= 0)


def _both_positive(first: Operand, second: Operand) -> Operand:
    return (first > 0) & (second > 0)


def _neither_negative(first: Operand, second: Operand) -> Operand:
    return (first >= 0) & (second >= 0)


NORM = Law(
    ("mean", "sd"),
    _has_scale_or_none,
    _real_line,
    closed_forms.norm_log_density,
    closed_forms.norm_area,
    closed_forms.norm_quantile,
    density=closed_forms.norm_density,
)
LNORM = Law(
    ("meanlog", "sdlog"),
    _has_scale_or_none,
    _half_line,
    closed_forms.lnorm_log_density,
    closed_forms.lnorm_area,
    closed_forms.lnorm_quantile,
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
)
CAUCHY = Law(
    ("location", "scale"),
    _has_scale,
    _real_line,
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
)
GAMMA = Law(
    ("shape", "scale"),
    lambda shape, scale: (shape >= 0) & (scale > 0),
    _half_line,
    gamma_beta.gamma_log_density,
    gamma_beta.gamma_area,
    gamma_beta.gamma_quantile,
    valid_for_quantile=_neither_negative,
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
)
BINOM = Law(
    ("size", "prob"),
    lambda size, prob: (size >= 0) & is_whole(size) & (prob >= 0) & (prob <= 1),
    lambda size, prob: (0.0, choose(prob == 0, 0.0, size)),
    counts.binom_log_density,
    counts.binom_area,
    counts.binom_quantile,
    discrete=True,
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
)
NBINOM_MU = Law(
    ("size", "mu"),
    _neither_negative,
    lambda size, mean: _zero_if((size == 0) | (mean == 0)),
    counts.nbinom_mu_log_density,
    counts.nbinom_mu_area,
    counts.nbinom_mu_quantile,
    discrete=True,
)
GAMMA_RATE = GAMMA.restated(("shape", "rate"), lambda shape, rate: (shape, 1 / rate))
CHISQ = GAMMA.restated(("df",), lambda df: (df / 2, float64(2)))
EXP = _EXP_BY_SCALE.restated(("rate",), lambda rate: (1 / rate,))


def _refuse_ncp(*parameters: Operand) -> Operand:
    raise ValueError("'ncp' other than 0 is not supported; leave it out")


NONCENTRAL_CHISQ = CHISQ.restated(("df", "ncp"), _refuse_ncp)
NONCENTRAL_T = T.restated(("df", "ncp"), _refuse_ncp)
NONCENTRAL_F = F.restated(("df1", "df2", "ncp"), _refuse_ncp)
NONCENTRAL_BETA = BETA.restated(("shape1", "shape2", "ncp"), _refuse_ncp)
