"""Where leanpage keeps its own files: under LEANPAGE_HOME, or else in the platform's folders for the user."""

import os
from pathlib import Path


def data_folder() -> Path:
    """For what cannot be made again: the ledger, and what has been spent."""
    from platformdirs import user_data_path

    return _home() or user_data_path("leanpage", appauthor=False)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return _home() or user_cache_path("leanpage", appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("LEANPAGE_HOME")
    return Path(home).expanduser().absolute() if home else None
