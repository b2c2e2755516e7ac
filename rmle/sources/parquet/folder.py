"""Which files a path stands for, and whether they are still as they were."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from rmle.sources.files.options import FileError
from rmle.sources.files.paths import existing_path

_ENDINGS = frozenset({".parquet", ".parq", ".pq"})
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Folder:
    """The files under `root`, or those that match `pattern` there, each with its fingerprint."""

    root: str
    pattern: str | None
    fingerprints: dict[str, tuple[int, ...]]

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Folder:
        parts = Path(os.path.expanduser(path)).parts
        wild = next((place for place, part in enumerate(parts) if "*" in part), None)
        if wild is None or os.path.exists(Path(*parts)):
            root, pattern = existing_path(path), None
        else:
            root, pattern = existing_path(Path(*parts[:wild])), os.path.join(*parts[wild:])
        found = _fingerprints(str(root.absolute()), pattern)
        if not found:
            raise FileError(f"there are no Parquet files in '{path}'")
        return cls(
            str(root.absolute()), pattern, {f: found[f] for f in sorted(found, key=_by_number)}
        )

    def check_unchanged(self) -> None:
        now = _fingerprints(self.root, self.pattern)
        if now == self.fingerprints:
            return
        path = min(path for path, _ in now.items() ^ self.fingerprints.items())
        if path not in now:
            event = "has been removed"
        else:
            event = "has changed" if path in self.fingerprints else "has been added"
        raise FileError(
            f"the file '{path}' {event} since the data were first read, and a model reads them "
            "again for each result. Fit it again once the files are settled"
        )

    def keys(self, path: str) -> dict[str, str | None]:
        """The columns that Hive's layout keeps in the names of folders, such as `year=2020`."""
        folders = Path(path).relative_to(self.root).parts[:-1]
        pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
        return {unquote(key): None if text == _HIVE_NULL else unquote(text) for key, text in pairs}


def _fingerprints(root: str, pattern: str | None) -> dict[str, tuple[int, ...]]:
    if pattern is None:
        tops = [root]
    else:
        matches = glob.glob(pattern, root_dir=root, recursive=True)
        tops = [os.path.join(root, m) for m in matches if not _is_hidden(os.path.basename(m))]
    found: dict[str, tuple[int, ...]] = {}
    for top in filter(os.path.exists, tops):
        for path in _files_under(top) if os.path.isdir(top) else [top]:
            status = os.stat(path)
            # A program can set the time of writing back, but not the time of the last change.
            found[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return found


def _files_under(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if _is_hidden(entry.name):
            continue
        endings = Path(entry.name.lower()).suffixes
        if entry.is_dir():
            yield from _files_under(entry.path)
        elif not endings or _ENDINGS.intersection(endings):  # Hive's own files have no ending
            yield entry.path


def _is_hidden(name: str) -> bool:
    """Writers keep their notes and unfinished work under names like `_SUCCESS` and `.x.crc`."""
    return name.startswith((".", "_")) and "=" not in name


def _by_number(path: str) -> tuple[list[str | int], str]:
    """A key under which `part.2` comes before `part.10`."""
    pieces = re.split(r"([0-9]+)", path)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path
