"""The incomplete gamma and beta ratios, in either tail and beyond underflow.

scipy gives the body. Far from the centre, where it underflows or cuts its series short, a
continued fraction converges in a few terms, and its leading factor is known as a logarithm.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from rmle.distributions.elementwise import Formula, Operand, amend, choose, count, either
from rmle.distributions.saddlepoint import log_beta_term, log_poisson, success_gap
from rmle.distributions.tail import Tail

_NEAR_UNDERFLOW = 1e-200
_MOST_TERMS = 300


def _log_fraction(first: Operand, terms: Callable[[int], tuple[Operand, Operand]]) -> Operand:
    """log(first + a1 / (b1 + a2 / (b2 + ...))) by Lentz's method; `terms(n)` is (an, bn)."""
    value, upper, lower = first, first, 0.0
    for n in range(1, _MOST_TERMS):
        numerator, denominator = terms(n)
        lower = 1 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        change = upper * lower
        value = value * change
        if not count(abs(change - 1) > 5e-16):
            break
    return np.log(value)


def _far_lower_gamma(x: Operand, a: Operand) -> Operand:
    gap = a - x
    # Dividing the fraction through by its first term keeps all the others in range.
    fraction = _log_fraction(1.0, lambda n: (n * (x / gap) / gap, 1 + n / gap))
    return log_poisson(a, x) + np.log(a / gap) - fraction


def _far_upper_gamma(x: Operand, a: Operand) -> Operand:
    gap = x - a + 1
    fraction = _log_fraction(1.0, lambda n: (n * ((a - n) / gap) / gap, 1 + 2 * n / gap))
    return log_poisson(a, x) + np.log(a) - np.log(gap) - fraction


def _far_gamma(x: Operand, a: Operand, tail: Tail) -> Operand:
    return either(
        x < a,
        lambda x, a: tail.from_log_lower(_far_lower_gamma(x, a)),
        lambda x, a: tail.from_log_upper(_far_upper_gamma(x, a)),
        x,
        a,
    )


def _log_of_area(area: Operand, other_area: Formula, *operands: Operand) -> Operand:
    """log(area), taken from the other tail where the area is near 1."""
    return amend(np.log(area), area > 0.9, lambda *at: np.log1p(-other_area(*at)), *operands)


def gamma_area(x: Operand, a: Operand, tail: Tail) -> Operand:
    """A tail of the gamma distribution with shape `a` > 0 and scale 1, at `x` >= 0."""
    ratios = special.gammainc, special.gammaincc
    own, other = ratios if tail.lower else ratios[::-1]
    area = np.minimum(own(a, x), 1.0)
    # scipy's expansion for large shapes ends 4.5 standard deviations from the centre.
    far = ((a > 1000) | (area < _NEAR_UNDERFLOW)) & (abs(x - a) > 4 * np.sqrt(a))
    if tail.lower:
        far |= (area < _NEAR_UNDERFLOW) & (x < 0.5 * a)
    far &= (x < np.inf) & (a < np.inf) & ((x < a) | (x > 1))
    if tail.log:
        area = _log_of_area(area, other, a, x)
    return amend(area, far, partial(_far_gamma, tail=tail), x, a)


def _far_lower_beta(x: Operand, y: Operand, a: Operand, b: Operand) -> Operand:
    """The fraction of DiDonato and Morris (1992), which has no cancellation for large shapes."""
    gap = success_gap(a, b, x, y) + 1

    def terms(n: int) -> tuple[Operand, Operand]:
        middle = a + (2 * n - 1)
        shared = n * ((b - n) * x / gap)
        numerator = (a + (n - 1)) / middle * ((a + b + (n - 1)) * x / middle) * shared / gap
        last = (a + n) / (middle + 2) * (1 + n * (1 + y) / gap)
        return numerator, n / gap + shared / middle + last

    return log_beta_term(x, y, a, b) - np.log(gap) - _log_fraction(a / (a + 1), terms)


def _upper_beta(x: Operand, a: Operand, b: Operand) -> Operand:
    # betaincc takes ten times as long as betainc, so it gets only the areas that need it.
    area = 1 - special.betainc(a, b, x)
    return amend(area, area < 0.02, special.betaincc, a, b, x)


def _lower_beta(x: Operand, y: Operand, a: Operand, b: Operand) -> Operand:
    # For whole shapes scipy sums powers of a rounded 1 - x, and loses as many digits as the
    # power has. A large shape that is off by its last bit takes a better path.
    a, b = (choose(shape > 1000, np.nextafter(shape, 0), shape) for shape in (a, b))
    # Near 1, x has lost digits that y still has.
    return either(
        x < 0.9,
        lambda x, y, a, b: special.betainc(a, b, x),
        lambda x, y, a, b: _upper_beta(y, b, a),
        *(x, y, a, b),
    )


def _gamma_limit(x: Operand, y: Operand, a: Operand, b: Operand, log: bool) -> Operand:
    """The lower beta tail when one shape dwarfs the other."""
    return either(
        a < b,
        lambda x, y, a, b: gamma_area(b * x, a, Tail(True, log)),
        lambda x, y, a, b: gamma_area(a * y, b, Tail(False, log)),
        *(x, y, a, b),
    )


def beta_area(x: Operand, y: Operand, a: Operand, b: Operand, tail: Tail) -> Operand:
    """A tail of the beta distribution with finite shapes > 0, at `x`; `y` is 1 - `x`."""
    if not tail.lower:
        x, y, a, b = y, x, b, a
    area = _lower_beta(x, y, a, b)
    far = (area < _NEAR_UNDERFLOW) & (x > 0) & (a * y > b * x)
    if tail.log:
        area = amend(_log_of_area(area, _lower_beta, y, x, b, a), far, _far_lower_beta, x, y, a, b)
    else:
        area = amend(area, far, lambda *at: np.exp(_far_lower_beta(*at)), x, y, a, b)
    # scipy can fail once the square of a shape overflows.
    failed = np.isnan(area) & (a + b > 1e150)
    return amend(area, failed, partial(_gamma_limit, log=tail.log), x, y, a, b)
