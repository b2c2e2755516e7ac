"""A likelihood of pandas columns has the maximum that it has of numpy arrays."""

import numpy as np
import pandas as pd
import pytest

from rmle import confint, dnorm, dpois, mle, nlm, optim

pytestmark = pytest.mark.filterwarnings("ignore::rmle.conditions.RWarning")

rng = np.random.default_rng(1)
X = rng.uniform(20, 60, 300)
COUNTS = rng.poisson(np.maximum(5 - X / 10, 0)).astype(float)
SUCCESSES = (rng.random(300) < X / 60).astype(float)


def normal(b, x, y):
    return -dnorm(y, b[0], b[1], log=True).sum()


def identity_link(b, x, y):
    return -np.sum(dpois(y, b[0] + b[1] * x, log=True))


def identity_link_by_hand(b, x, y):
    mean = b[0] + b[1] * x
    return np.sum(mean - y * np.log(mean))


def logit_by_hand(b, x, y):
    odds = np.exp(b[0] + b[1] * x)
    p = odds / (1 + odds)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


@pytest.mark.parametrize(
    "search",
    [
        lambda f, start, **data: nlm(f, start, **data).minimum,
        lambda f, start, **data: optim(start, f, **data).value,
        lambda f, start, **data: optim(start, f, method="BFGS", **data).value,
    ],
)
@pytest.mark.parametrize(
    ("f", "start", "y"),
    [
        (normal, [40, 300], X),
        (identity_link, [1, 0], COUNTS),
        (identity_link_by_hand, [1, 0], COUNTS),
        (logit_by_hand, [0, 0], SUCCESSES),
    ],
)
def test_series_give_what_arrays_give(search, f, start, y):
    of_series = search(f, start, x=pd.Series(X), y=pd.Series(y))
    assert of_series == pytest.approx(search(f, start, x=X, y=y), rel=1e-5)


def test_a_profile_stays_in_the_domain():
    def limits(y):
        return confint(mle(lambda rate: -dpois(y, rate, log=True).sum(), {"rate": 0.3})).tolist()

    y = np.array([0, 0, 1, 0, 0, 1.0])
    assert limits(pd.Series(y)) == pytest.approx(limits(y))


def test_a_start_outside_the_domain_is_refused():
    with pytest.raises(ValueError, match="initial parameters"):
        nlm(normal, [40, -1], x=None, y=pd.Series(X))


def test_gaps_in_the_data_and_exact_fits_are_left_alone():
    gappy = pd.Series([*X, np.nan])
    assert optim([40, 300], normal, x=None, y=gappy).par[0] == pytest.approx(X.mean(), rel=1e-3)
    assert optim([2, 1], lambda b: ((gappy * b[0] - gappy * 2 * b[1]) ** 2).sum()).value == 0
