"""What a model needs from its data, wherever the rows are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rmle.sources.tables import Table

T = TypeVar("T")

SAMPLE_ROWS = 8


class Source(ABC):
    """Rows in one or more partitions, each of which is a `Table` while it is worked on."""

    dropped_names: Collection[str] = ()  # the columns that `only` left out
    made_text: Collection[str] = ()  # those whose numbers or dates a library has turned into text

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The names of the columns, in order."""

    @abstractmethod
    def sample(self, names: Collection[str]) -> Table:
        """Some rows of the named columns, to show their kinds.

        A streamed source gives `SAMPLE_ROWS` of them, with repeats if need be, unless it has none.
        """

    @abstractmethod
    def fold(
        self,
        task: Callable[[Table], T | None],
        combine: Callable[[T, T], T],
        names: Collection[str],
    ) -> T | None:
        """Run `task` on the named columns of each partition, and combine the results in order.

        A task returns `None` for a partition that has nothing to give. `combine` is associative
        and may reuse its first argument.
        """

    @abstractmethod
    def collect(
        self, task: Callable[[Table], Any], names: Collection[str], n_rows: int | None = None
    ) -> Any:
        """Run `task`, which returns a Series or DataFrame, on each partition and stack the rows.

        `n_rows` is how many the result will have, if that is known. `task` must cope with none.
        """

    @abstractmethod
    def only(self, names: Collection[str]) -> Source:
        """The same rows with only the named columns, fit to be pickled."""

    def _left_out(self, names: Collection[str]) -> list[str]:
        """The `dropped_names` of `self.only(names)`."""
        return [*self.dropped_names, *(name for name in self.names if name not in names)]


def combine_optional(combine: Callable[[T, T], T], left: T | None, right: T | None) -> T | None:
    """`combine` of two results, either of which may have had nothing to give."""
    if left is None or right is None:
        return right if left is None else left
    return combine(left, right)
