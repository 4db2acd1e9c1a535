"""The folder that an agent may read."""

import os
from pathlib import Path

from leanpage.errors import InputError, UsageError
from leanpage.sources.registry import has_known_suffix
from leanpage.sources.remote import is_url, local_path

MOST_LISTED = 200


class Root:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        if not self.folder.is_dir():
            raise UsageError(f"root: {folder} is not a folder")

    def resolved(self, given: str) -> Path:
        """With its links followed. Whether something exists outside is never told. Raises InputError."""
        if is_url(given):
            raise InputError("URLs are not fetched; give the path of a file under the root")
        try:
            path = Path(os.path.realpath(self.folder / local_path(given)))
            is_there = path.is_relative_to(self.folder) and (path.is_file() or path.is_dir())
        except (OSError, ValueError):
            raise InputError(f"{given!r} is no valid path") from None
        if not path.is_relative_to(self.folder):
            raise InputError(f"{given}: it lies outside the root, {self.folder}")
        if not is_there:
            raise InputError(f"{given}: no such file; convert the folder '.' to list the files")
        return path

    def name_of(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self.folder).as_posix()).decode(errors="replace")

    def listing(self, folder: Path) -> str:
        """Its documents and folders."""
        inside = (path for path in sorted(folder.iterdir()) if Path(os.path.realpath(path)).is_relative_to(self.folder))
        shown = (
            path
            for path in inside
            if not path.name.startswith(".") and (path.is_dir() or has_known_suffix(path.suffix))
        )
        names = [self.name_of(path) + "/" * path.is_dir() for path in shown]
        more = [f"… and {len(names) - MOST_LISTED} more"] * (len(names) > MOST_LISTED)
        return "\n".join(
            [f"This is a folder. It holds{':' if names else ' no documents.'}", *names[:MOST_LISTED], *more]
        )
