"""Every error that leanpage raises on purpose, with the exit status it leads to."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TypeVar


class ExitStatus(IntEnum):
    OK = 0
    NOTHING_USABLE = 1
    WRONG_USAGE = 2
    PARTIAL = 3


class LeanpageError(Exception):
    """The base of the family. Its message is one line that names the cause."""

    exit_status = ExitStatus.NOTHING_USABLE


class UsageError(LeanpageError):
    """An option or setting is wrong, whatever the input."""

    exit_status = ExitStatus.WRONG_USAGE


class InputError(LeanpageError):
    """A file cannot be read as a document."""


class PasswordError(InputError):
    """A PDF is encrypted, and the password is missing or wrong."""


class OutputError(LeanpageError):
    """A result cannot be written."""


class ModelError(LeanpageError):
    """A model cannot be fetched, loaded or run. The cheap reading stands, and the page is degraded."""


class CancelledError(LeanpageError):
    """The work was cancelled before it was done."""

    def __init__(self, message: str = "it was cancelled") -> None:
        super().__init__(message)


class InternalError(LeanpageError):
    """A fault of leanpage's own."""


class PageError(LeanpageError):
    """One page cannot be read. The pipeline records it as failed and goes on."""


E = TypeVar("E", bound=LeanpageError)


def naming(file: str, error: E) -> E:
    """An error of the same kind and cause, whose message starts with the file's name."""
    if str(error).startswith(f"{file}: "):
        return error
    named = type(error)(f"{file}: {error}")
    named.__cause__ = error.__cause__
    return named


def as_internal(error: BaseException) -> str:
    """One line. An error's repr may hold a whole document."""
    return " ".join(f"internal error, please report it: {type(error).__name__}: {error}".split())


def cause_of(error: OSError) -> str:
    """The system's reason, to end one of our messages with."""
    return (error.strerror or str(error)).lower()


@contextmanager
def writing_temporary() -> Iterator[None]:
    """Around the use of a temporary file, whose folder may be full."""
    try:
        yield
    except OSError as error:
        raise temporary_file_error(error) from error


def temporary_file_error(error: OSError) -> OutputError:
    advice = "free some room, or set TMPDIR to another folder"
    return OutputError(f"a temporary file cannot be written: {cause_of(error)}; {advice}")
