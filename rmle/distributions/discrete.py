"""R's d, p and q functions for counts."""

from __future__ import annotations

from rmle.distributions import table
from rmle.distributions.law import Law
from rmle.distributions.recycling import Numbers, Values


def _nbinom(prob: Numbers, mu: Numbers) -> tuple[Law, Numbers]:
    if prob is None and mu is None:
        raise TypeError('argument "prob" is missing, with no default; give it, or the mean as mu=')
    if prob is not None and mu is not None:
        raise ValueError("'prob' and 'mu' both specified; give one of them")
    return (table.NBINOM, prob) if mu is None else (table.NBINOM_MU, mu)


def dpois(x: Numbers, lambda_: Numbers, log: bool = False) -> Values:
    """The Poisson probability of the count `x`, or its logarithm if `log`.

    `lambda_` is the mean.
    Arguments recycle. A fractional `x` has probability 0, with a warning.
    """
    return table.POIS.d(log, x, lambda_)


def ppois(q: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The Poisson distribution function, P(X <= q).

    `lambda_` is the mean.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.POIS.p(lower_tail, log_p, q, lambda_)


def qpois(p: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The Poisson quantile: the least count x with P(X <= x) >= p.

    `lambda_` is the mean.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.POIS.q(lower_tail, log_p, p, lambda_)


def dbinom(x: Numbers, size: Numbers, prob: Numbers, log: bool = False) -> Values:
    """The binomial probability of the count `x`, or its logarithm if `log`.

    It counts the successes in `size` trials, each with chance `prob`.
    Arguments recycle. A fractional `x` has probability 0, with a warning.
    """
    return table.BINOM.d(log, x, size, prob)


def pbinom(
    q: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The binomial distribution function, P(X <= q).

    It counts the successes in `size` trials, each with chance `prob`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.BINOM.p(lower_tail, log_p, q, size, prob)


def qbinom(
    p: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The binomial quantile: the least count x with P(X <= x) >= p.

    It counts the successes in `size` trials, each with chance `prob`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.BINOM.q(lower_tail, log_p, p, size, prob)


def dnbinom(
    x: Numbers, size: Numbers, prob: Numbers = None, mu: Numbers = None, log: bool = False
) -> Values:
    """The negative binomial probability of the count `x`, or its logarithm if `log`.

    It counts the failures before success number `size`. Give `prob`, the chance of success, or
    the mean `mu`; the variance is `mu + mu ** 2 / size`.
    Arguments recycle. A fractional `x` has probability 0, with a warning.
    """
    law, prob_or_mu = _nbinom(prob, mu)
    return law.d(log, x, size, prob_or_mu)


def pnbinom(
    q: Numbers,
    size: Numbers,
    prob: Numbers = None,
    mu: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The negative binomial distribution function, P(X <= q).

    It counts the failures before success number `size`. Give `prob`, the chance of success, or
    the mean `mu`; the variance is `mu + mu ** 2 / size`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, prob_or_mu = _nbinom(prob, mu)
    return law.p(lower_tail, log_p, q, size, prob_or_mu)


def qnbinom(
    p: Numbers,
    size: Numbers,
    prob: Numbers = None,
    mu: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The negative binomial quantile: the least count x with P(X <= x) >= p.

    It counts the failures before success number `size`. Give `prob`, the chance of success, or
    the mean `mu`; the variance is `mu + mu ** 2 / size`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, prob_or_mu = _nbinom(prob, mu)
    return law.q(lower_tail, log_p, p, size, prob_or_mu)


def dgeom(x: Numbers, prob: Numbers, log: bool = False) -> Values:
    """The geometric probability of the count `x`, or its logarithm if `log`.

    It counts the failures before the first success, which has chance `prob`.
    Arguments recycle. A fractional `x` has probability 0, with a warning.
    """
    return table.GEOM.d(log, x, prob)


def pgeom(q: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The geometric distribution function, P(X <= q).

    It counts the failures before the first success, which has chance `prob`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.GEOM.p(lower_tail, log_p, q, prob)


def qgeom(p: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The geometric quantile: the least count x with P(X <= x) >= p.

    It counts the failures before the first success, which has chance `prob`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.GEOM.q(lower_tail, log_p, p, prob)
