"""Settings: the options and where they come from, how their values are read, and leanpage's own folders."""

from leanpage.options.groups import Arguments, Options
from leanpage.options.resolving import resolve_options, with_options

__all__ = ["Arguments", "Options", "resolve_options", "with_options"]
