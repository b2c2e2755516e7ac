"""QR's accuracy without expanding any factor, for an X'WX that Cholesky alone cannot resolve.

A weak column is nearly a combination of earlier ones, so X'WX has lost what is new in it. It is
replaced by its residual from them, whose products a pass over the rows gives afresh. This is
Cholesky QR with reorthogonalisation (Yamamoto and others, 2015), applied to those columns only.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats, Integers, Mask
from rmle.engine.layout import Spread
from rmle.engine.observations import Block, Observations
from rmle.sources.threads import add

_RIDGES = (1e-14, 1e-12, 1e-10, 1e-8)
_WEAK = 1e-6
_MOST_ROUNDS = 25
_COMBINATIONS_PER_PASS = 32


class Refined(NamedTuple):
    """R with R'R = X'WX on the columns `kept`, and the combinations that were found to vanish."""

    upper: Floats
    kept: Integers
    null: Floats


def leftovers(
    observations: Observations, weights_of: Callable[[Block], Any], combinations: Floats
) -> tuple[Floats, Floats]:
    """For each combination c and e = Xc, the number e'We, and X'We as a column."""
    layout = observations.layout

    def one_pass(spread: Spread) -> Any:
        def on_block(block: Block) -> Any:
            values = block.x.times(spread)
            weighted = values * weights_of(block)
            sums = [block.x.transposed_times(each) for each in weighted]
            return np.einsum("ij,ij->i", values, weighted), sums

        return observations.fold(on_block, add)

    squares: list[float] = []
    products: list[Floats] = []
    for start in range(0, len(combinations), _COMBINATIONS_PER_PASS):
        some, sums = one_pass(layout.spread(combinations[start : start + _COMBINATIONS_PER_PASS]))
        squares.extend(some)
        products.extend(map(layout.vector, sums))
    return np.array(squares), np.column_stack(products)


def weak_columns(gram: Floats, columns: Integers) -> Mask:
    """Those of `columns` whose squared length is nearly all in the span of the earlier ones."""
    for ridge in _RIDGES:
        chosen = gram[np.ix_(columns, columns)]
        squares = chosen.diagonal().copy()
        # A slight ridge carries the factorization past a dependent column, whose pivot is tiny.
        chosen[np.diag_indices_from(chosen)] *= 1 + ridge
        upper, failed = lapack.dpotrf(chosen.T, overwrite_a=True) if len(columns) else (chosen, 0)
        if not failed:
            break
    return ~(np.square(upper.diagonal()) >= _WEAK * squares)


def refine(
    observations: Observations,
    weights_of: Callable[[Block], Any],
    gram: Floats,
    columns: Integers,
    vanishing: Floats | float = 0.0,
) -> Refined | None:
    """Factorize on `columns`, but for any whose combination cancels to `vanishing` of its terms."""
    gram, lengths = gram.copy(), np.sqrt(gram.diagonal())
    replaced: dict[int, Floats] = {}
    null: list[Floats] = []
    for _ in range(_MOST_ROUNDS):
        is_weak = weak_columns(gram, columns)
        weak, strong = columns[is_weak], columns[~is_weak]
        upper, failed = lapack.dpotrf(gram[np.ix_(strong, strong)].T, overwrite_a=True)
        if failed or not len(strong):
            return None
        if not len(weak):
            for column in sorted(replaced):
                place = np.searchsorted(columns, column)
                upper[:, place] -= upper[:, :place] @ replaced[column][columns[:place]]
            return Refined(upper, columns, np.reshape(null, (len(null), len(gram))))
        effects = lapack.dtrtrs(upper, gram[np.ix_(strong, weak)], trans=1)[0]
        residuals = np.zeros((len(weak), len(gram)))
        residuals[:, strong] = -lapack.dtrtrs(upper, effects * (strong[:, None] < weak))[0].T
        residuals[np.arange(len(weak)), weak] = 1
        if earlier := list(replaced):
            parts, residuals[:, earlier] = residuals[:, earlier], 0
            residuals += parts @ np.array(list(replaced.values()))
        squares, products = leftovers(observations, weights_of, residuals)
        replaced.update(zip(weak.tolist(), residuals))
        products[list(replaced)] = np.array(list(replaced.values())) @ products
        gram[:, weak], gram[weak], gram[weak, weak] = products, products.T, squares
        allowed = np.broadcast_to(vanishing, len(gram))[weak] * (np.abs(residuals) @ lengths)
        for column in weak[np.sqrt(squares) < allowed]:
            null.append(replaced.pop(column))
            columns = columns[columns != column]
    return None
