"""A model's rows as blocks. This is all that the engine and the verbs know about the data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import numpy as np

from rmle.arrays import Floats
from rmle.engine.block_matrix import BlockMatrix
from rmle.engine.layout import Layout, Spread
from rmle.engine.products import PIECE
from rmle.families.family import Outcome
from rmle.formulas.design import Design
from rmle.formulas.frame import Frame
from rmle.formulas.schema import Part
from rmle.sources.progress import count_pass, pulse
from rmle.sources.threads import fold_items, single_threaded_blas

T = TypeVar("T")

# Threads queue for the interpreter between numpy calls, and each wait costs as much as a call on
# 10,000 rows. So a block outgrows the second level of cache, but takes only a modest part of the
# third, which a shared host may have little of to spare.
_CELLS_PER_BLOCK, _FEWEST_ROWS, _MOST_ROWS = 700_000, 2048, 65_536
_VECTORS_PER_BLOCK = 10  # η, μ, weights and the like
_CELLS_PER_EXPANDED_BLOCK = 2_000_000
_FEWEST_CELLS_WORTH_THREADS = 300_000
_ROWS_FOR_BLAS_THREADS = 10_000
_NO_LIMIT = nullcontext()


class Block:
    """Consecutive `rows` of a `part`: their model matrix `x`, `outcome` and `offset`."""

    __slots__ = ("_layout", "_owns", "_x", "offset", "outcome", "part", "rows")

    def __init__(self, layout: Layout, part: Part, outcome: Any, rows: slice, owns: bool) -> None:
        self._layout, self._owns = layout, owns
        self._x: BlockMatrix | None = None
        self.part, self.rows = part, rows
        self.offset = None if part.offset is None else part.offset[rows]
        if outcome is not None and rows.stop - rows.start < part.n_rows:
            outcome = Outcome._make(None if array is None else array[rows] for array in outcome)
        self.outcome: Outcome = outcome

    def __len__(self) -> int:
        return self.rows.stop - self.rows.start

    @property
    def x(self) -> BlockMatrix:
        if self._x is None:
            self._x = BlockMatrix(self._layout, self.part.predictors, self.rows, self._owns)
        return self._x

    def eta(self, spread: Spread) -> Floats:
        """The linear predictor, offset included."""
        eta = self.x.times(spread)
        if self.offset is not None:
            eta += self.offset
        return eta

    def offsets(self) -> Floats:
        return np.zeros(len(self)) if self.offset is None else self.offset

    def prior_weights(self) -> Floats:
        weights = self.outcome.weights
        return np.ones(len(self)) if weights is None else weights


class Observations:
    """A frame under a design. `respond` gives a part's `Outcome`; new data have none.

    Tasks run on threads, and on other machines for a cluster, so they should hold only what they
    need (a family, a `spread`), return small sums, and keep no view of a block.
    """

    def __init__(
        self, frame: Frame, design: Design, respond: Callable[[Part], Outcome] | None = None
    ) -> None:
        self.frame, self.design, self.respond = frame, design, respond
        self.layout = Layout(design, frame.n_rows or _MOST_ROWS)
        self._outcome = respond(frame.part) if respond and frame.part else None
        self._block_rows = _rows_per_block(self.layout)
        # Rows that fit in one block keep it, and so are expanded only once.
        self._only_block = None
        if frame.part and _block_size(frame.n_rows, self._block_rows, self.layout) >= frame.n_rows:
            rows = slice(0, frame.n_rows)
            self._only_block = Block(self.layout, frame.part, self._outcome, rows, owns=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Observations, (self.frame, self.design, self.respond)

    def under(self, design: Design) -> Observations:
        """The same rows and evaluated columns under another design, such as a part of this one."""
        return Observations(self.frame, design, self.respond)

    def working_alone(self) -> AbstractContextManager[None]:
        """Keeps BLAS's threads, which spin after use, from competing with ours between passes."""
        is_small = self._only_block is not None and self.frame.n_rows < _ROWS_FOR_BLAS_THREADS
        is_very_wide = self.layout.n_columns > 1000
        return _NO_LIMIT if is_small or is_very_wide else single_threaded_blas()

    def fold(
        self, task: Callable[[Block], T], combine: Callable[[T, T], T], expands: bool = False
    ) -> T:
        """`task` of each block, combined in order.

        A task that `expands` a block to all its columns is given fewer rows at a time.
        """
        if self._only_block is not None and not (expands and self.layout.slots):
            return task(self._only_block)
        total = self._needed().fold(self._over_blocks(task, combine, expands), combine)
        if self.frame.part:  # a stream counts its own
            count_pass()
        return total

    def per_row(
        self,
        task: Callable[[Block], Floats],
        columns: Sequence[str] | None = None,
        pad: bool = True,
        expands: bool = False,
    ) -> Any:
        """`task`'s value for each row as a Series, or its (columns × rows) as a DataFrame."""
        pieces = self._over_blocks(lambda block: [task(block)], list.__iadd__, expands)

        def on_part(part: Part) -> Floats:
            with np.errstate(all="ignore"):
                return np.concatenate(pieces(part), axis=-1).T

        return self._needed().per_row(on_part, columns, pad)

    def model_matrix(self) -> Any:
        names = self.design.names
        return self.per_row(lambda block: block.x.expanded(), names, pad=False, expands=True)

    def _needed(self) -> Frame:
        return self.frame.needing({place for term in self.design.terms for place in term.variables})

    def _over_blocks(
        self, task: Callable[[Block], T], combine: Callable[[T, T], T], expands: bool
    ) -> Callable[[Part], Any]:
        layout, respond, known_outcome = self.layout, self.respond, self._outcome
        most = self._block_rows
        if expands:
            most = min(most, max(PIECE, _CELLS_PER_EXPANDED_BLOCK // (layout.n_columns + 1)))

        def on_part(part: Part) -> Any:
            outcome = known_outcome or (respond and respond(part))
            size = _block_size(part.n_rows, most, layout)

            def on_block(start: int) -> T:
                pulse()
                rows = slice(start, min(start + size, part.n_rows))
                return task(Block(layout, part, outcome, rows, owns=False))

            with np.errstate(all="ignore"):
                return fold_items(on_block, combine, range(0, max(part.n_rows, 1), size))

        return on_part


def _rows_per_block(layout: Layout) -> int:
    """Few enough rows to stay in cache, but enough to outweigh the sums that a block returns."""
    rows = _CELLS_PER_BLOCK // (len(layout.dense.names) + _VECTORS_PER_BLOCK)
    rows = min(max(rows, _FEWEST_ROWS), _MOST_ROWS)
    return max(rows, min(layout.largest_table() // 8, 4 * _MOST_ROWS)) if layout.slots else rows


def _block_size(n_rows: int, most: int, layout: Layout) -> int:
    """The rows in each of an even number of like blocks, unless one block is too little to share.

    It does not depend on the number of threads, so neither do the digits of a fit.
    """
    if n_rows <= most and n_rows * (len(layout.dense.names) + 4) < _FEWEST_CELLS_WORTH_THREADS:
        return max(n_rows, 1)
    size = math.ceil(n_rows / (2 * math.ceil(n_rows / (2 * most))))
    return math.ceil(size / PIECE) * PIECE if size > PIECE else size
