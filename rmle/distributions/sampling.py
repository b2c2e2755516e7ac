"""R's d, p and q functions for test statistics, which have non-central forms."""

from __future__ import annotations

from rmle.distributions import table
from rmle.distributions.law import Law
from rmle.distributions.recycling import Numbers, Values


def _with_ncp(central: Law, noncentral: Law, ncp: Numbers) -> tuple[Law, tuple[Numbers, ...]]:
    """The law to use, and its last argument if it has one."""
    return (central, ()) if isinstance(ncp, int | float) and ncp == 0 else (noncentral, (ncp,))


def dbeta(
    x: Numbers, shape1: Numbers, shape2: Numbers, ncp: Numbers = 0, log: bool = False
) -> Values:
    """The beta density at `x`, or its logarithm if `log`.

    The central mean is `shape1 / (shape1 + shape2)`; `ncp` is the non-centrality.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    law, last = _with_ncp(table.BETA, table.NONCENTRAL_BETA, ncp)
    return law.d(log, x, shape1, shape2, *last)


def pbeta(
    q: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The beta distribution function, P(X <= q).

    The central mean is `shape1 / (shape1 + shape2)`; `ncp` is the non-centrality.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, last = _with_ncp(table.BETA, table.NONCENTRAL_BETA, ncp)
    return law.p(lower_tail, log_p, q, shape1, shape2, *last)


def qbeta(
    p: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The beta quantile: the x with P(X <= x) = p.

    The central mean is `shape1 / (shape1 + shape2)`; `ncp` is the non-centrality.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, last = _with_ncp(table.BETA, table.NONCENTRAL_BETA, ncp)
    return law.q(lower_tail, log_p, p, shape1, shape2, *last)


def dchisq(x: Numbers, df: Numbers, ncp: Numbers = 0, log: bool = False) -> Values:
    """The chi-squared density at `x`, or its logarithm if `log`.

    `df` need not be whole. `ncp`, the non-centrality, is the sum of the squared means.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    law, last = _with_ncp(table.CHISQ, table.NONCENTRAL_CHISQ, ncp)
    return law.d(log, x, df, *last)


def pchisq(
    q: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The chi-squared distribution function, P(X <= q).

    `df` need not be whole. `ncp`, the non-centrality, is the sum of the squared means.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, last = _with_ncp(table.CHISQ, table.NONCENTRAL_CHISQ, ncp)
    return law.p(lower_tail, log_p, q, df, *last)


def qchisq(
    p: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The chi-squared quantile: the x with P(X <= x) = p.

    `df` need not be whole. `ncp`, the non-centrality, is the sum of the squared means.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, last = _with_ncp(table.CHISQ, table.NONCENTRAL_CHISQ, ncp)
    return law.q(lower_tail, log_p, p, df, *last)


def dt(x: Numbers, df: Numbers, ncp: Numbers = 0, log: bool = False) -> Values:
    """The t density at `x`, or its logarithm if `log`.

    `df` may be fractional or infinite. `ncp` is the mean of the normal numerator.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    law, last = _with_ncp(table.T, table.NONCENTRAL_T, ncp)
    return law.d(log, x, df, *last)


def pt(
    q: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The t distribution function, P(X <= q).

    `df` may be fractional or infinite. `ncp` is the mean of the normal numerator.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, last = _with_ncp(table.T, table.NONCENTRAL_T, ncp)
    return law.p(lower_tail, log_p, q, df, *last)


def qt(
    p: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The t quantile: the x with P(X <= x) = p.

    `df` may be fractional or infinite. `ncp` is the mean of the normal numerator.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, last = _with_ncp(table.T, table.NONCENTRAL_T, ncp)
    return law.q(lower_tail, log_p, p, df, *last)


def df(x: Numbers, df1: Numbers, df2: Numbers, ncp: Numbers = 0, log: bool = False) -> Values:
    """The F density at `x`, or its logarithm if `log`.

    `df1` and the non-centrality `ncp` belong to the numerator, `df2` to the denominator.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    law, last = _with_ncp(table.F, table.NONCENTRAL_F, ncp)
    return law.d(log, x, df1, df2, *last)


def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The F distribution function, P(X <= q).

    `df1` and the non-centrality `ncp` belong to the numerator, `df2` to the denominator.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, last = _with_ncp(table.F, table.NONCENTRAL_F, ncp)
    return law.p(lower_tail, log_p, q, df1, df2, *last)


def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The F quantile: the x with P(X <= x) = p.

    `df1` and the non-centrality `ncp` belong to the numerator, `df2` to the denominator.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, last = _with_ncp(table.F, table.NONCENTRAL_F, ncp)
    return law.q(lower_tail, log_p, p, df1, df2, *last)
