"""What a user can say about a file, and how a message offers each option."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import TypeAlias

from rmle.conditions import listing, suggestion

ColumnChoice: TypeAlias = Collection[str] | Callable[[Sequence[str]], Collection[str]] | None


class FileError(ValueError):
    """A file whose contents cannot be read as a table, or not in one way only."""


@dataclass(frozen=True)
class FileOptions:
    """The keywords of `read_file`; None is one that the user left out."""

    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    skip: int | None = None
    nrows: int | None = None
    fill: bool | None = None
    na_strings: tuple[str, ...] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    name: str | None = None
    convert_factors: bool | None = None

    def __post_init__(self) -> None:
        if self.sep is not None and (
            not isinstance(self.sep, str) or len(self.sep) > 1 or self.sep in ('"', "\r", "\n")
        ):
            raise ValueError(f"'sep' must be one character, such as ';', not {self.sep!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"'decimal' must be '.' or ',', not {self.decimal!r}")
        if self.thousands not in (None, ",", ".", " ", "'"):
            raise ValueError(
                f"'thousands' must be a comma, point, space or apostrophe, not {self.thousands!r}"
            )
        if self.thousands and self.thousands == self.decimal:
            raise ValueError(f"'decimal' and 'thousands' cannot both be {self.decimal!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"'encoding' must be a name such as 'latin1' or 'utf-16', not {self.encoding!r}"
            ) from None
        for option, count in (("skip", self.skip), ("nrows", self.nrows)):
            if count is not None and not (isinstance(count, Integral) and count >= 0):
                raise ValueError(f"'{option}' must be a whole number, 0 or more, not {count!r}")

    def refuse_all_but(self, usable: Collection[str], kind: str) -> None:
        """Raise for an option that means nothing to this `kind` of file."""
        given = [field.name for field in fields(self) if getattr(self, field.name) is not None]
        if idle := [option for option in given if option not in usable]:
            raise FileError(f"{listing(idle)} does not apply to {kind}; leave it out")


def offer(**options: str | int | bool | None) -> str:
    """Options as they are written in Python and on the command line."""
    keywords = ", ".join(f"{option}={value!r}" for option, value in options.items())
    flags = " ".join(_flag(option.replace("_", "-"), value) for option, value in options.items())
    return f"read_file(..., {keywords}) or {flags}"


def _flag(name: str, value: str | int | bool | None) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name} {value}" if str(value).isalnum() else f'--{name} "{value}"'


def chosen_positions(names: Sequence[str], columns: ColumnChoice) -> list[int]:
    """Where the wanted columns are among `names`, in the file's order."""
    if callable(columns):
        columns = columns(names)
    wanted = set(names if columns is None else [columns] if isinstance(columns, str) else columns)
    if absent := sorted(map(str, wanted.difference(names))):
        raise FileError(f"there is no column '{absent[0]}'.{suggestion(absent[0], names)}")
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        if name in wanted and positions.setdefault(name, position) != position:
            raise FileError(
                f"more than one column is named '{name}'. "
                "Rename one, or leave them out with read_file(..., columns=[...])"
            )
    return list(positions.values())
