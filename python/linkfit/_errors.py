"""What linkfit raises and warns with."""

import warnings
from collections.abc import Iterable
from typing import Protocol


class Error(Exception):
    """The base of linkfit's exceptions. The message names the cause and the remedy."""

    __module__ = "linkfit"


class InputError(Error, ValueError):
    """The call, the formula or the data is wrong."""

    __module__ = "linkfit"


class FitError(Error, RuntimeError):
    """The input is valid, but no trustworthy fit was reached."""

    __module__ = "linkfit"


class LinkfitWarning(UserWarning):
    """Something to know about a result. Programs match on `code`, such as "separation"."""

    __module__ = "linkfit"

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class _Note(Protocol):
    @property
    def code(self) -> str: ...
    @property
    def message(self) -> str: ...


def warn(notes: Iterable[_Note], depth: int) -> None:
    """`depth` counts the calls between the user's line and this one."""
    for note in notes:
        warnings.warn(LinkfitWarning(note.message, note.code), stacklevel=depth + 2)
