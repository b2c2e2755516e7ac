"""Streamed quantiles are exact, however the values are split."""

from functools import reduce

import numpy as np
import pytest

from rmle.sources.quantiles import quantiles, streamed_quantiles

PROBABILITIES = [0, 0.1, 0.25, 0.5, 0.75, 1]
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "ties": lambda rng, n: rng.integers(-2, 3, n) * 1.0,
    "constant": lambda rng, n: np.full(n, 0.1),
    "crowded": lambda rng, n: 1.7e9 + rng.random(n) * 1e-3,
    "wide": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
    "zeros": lambda rng, n: rng.choice([-0.0, 0.0, 5e-324], n),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 2, 50, 30_000])
def test_exact(shape, n):
    rng, passes = np.random.default_rng(n), []
    values = SHAPES[shape](rng, n)
    blocks = np.split(values, np.sort(rng.integers(0, n, 6)))

    def fold(task, combine):
        passes.append(task)
        return reduce(combine, map(task, blocks))

    found = streamed_quantiles(fold, PROBABILITIES)
    assert found.tolist() == quantiles(values, PROBABILITIES).tolist()
    assert np.allclose(found, np.quantile(values, PROBABILITIES), rtol=1e-12, atol=1e-320)
    assert len(passes) <= 4


def test_no_values():
    assert np.isnan(streamed_quantiles(lambda task, _: task(np.zeros(0)), [0.5])).all()
