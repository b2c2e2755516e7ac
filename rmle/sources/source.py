"""What a model needs from its data, wherever the rows are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rmle.sources.tables import Table

T = TypeVar("T")


class Source(ABC):
    """Rows in one or more partitions, each of which is a `Table` while it is worked on."""

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The names of the columns, in order."""

    @abstractmethod
    def sample(self, names: Collection[str]) -> Table:
        """Some rows of the named columns, to show their kinds."""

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
    def collect(self, task: Callable[[Table], Any], names: Collection[str]) -> Any:
        """Run `task`, which returns a Series or DataFrame, on each partition and stack the rows."""

    @abstractmethod
    def only(self, names: Collection[str]) -> Source:
        """The same rows with only the named columns, fit to be pickled."""
