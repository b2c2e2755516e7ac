"""The products that are arranged for the cache give what the plain formulas give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmle.engine import products
from rmle.engine.products import PIECE, transposed, weighted_gram

every_length = pytest.mark.parametrize("n_rows", [1, PIECE - 1, PIECE, 4 * PIECE, 4 * PIECE + 7])


@pytest.fixture(autouse=True, params=[True, False])
def either_kind_of_blas(request, monkeypatch):
    monkeypatch.setattr(products, "blas_has_small_kernels", lambda: request.param)


@every_length
@pytest.mark.parametrize("n_columns", [0, 1, 2, 12, 13])
def test_transposing_is_exact(n_columns, n_rows):
    rng = np.random.default_rng(n_columns)
    columns = rng.normal(size=(n_columns, n_rows)) * 10.0 ** rng.integers(-200, 200, (n_columns, 1))
    by_row = transposed(columns)
    assert by_row.flags.c_contiguous
    assert_array_equal(by_row, columns.T)


@every_length
@pytest.mark.parametrize("n_columns", [1, 9, 21, 35, 70])
def test_weighted_gram(n_columns, n_rows):
    rng = np.random.default_rng(n_columns)
    columns = rng.normal(size=(n_columns, n_rows))
    for weights in (1.0, 4.0, rng.random(n_rows), rng.normal(size=n_rows)):
        assert_allclose(weighted_gram(columns, weights), columns * weights @ columns.T, atol=1e-9)
