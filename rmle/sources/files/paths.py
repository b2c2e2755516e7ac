"""Finding the file that the user names."""

from __future__ import annotations

import os
from pathlib import Path

from rmle.conditions import suggestion


class MissingFileError(FileNotFoundError, ValueError):
    """A path with no file: an OSError to Python, and a bad argument like any other to rmle."""


def existing_path(path: str | os.PathLike[str]) -> Path:
    """The path, with `~` expanded, or an error that suggests the nearest name."""
    if "://" in str(path):
        raise MissingFileError(f"cannot read '{path}': download it first, and give the file's path")
    file = Path(os.path.expanduser(path))
    if path and os.path.exists(file):  # pathlib takes an empty name for the working folder
        return file
    beside = os.listdir(file.parent) if os.path.isdir(file.parent) else []
    hint = suggestion(file.name, beside)
    if not hint and str(path).isidentifier():
        hint = f' For a course data set, write data("{path}").'
    raise MissingFileError(f"there is no file '{path}'.{hint}")
