"""A result in full: its values, tables, notes and printed forms."""

from dataclasses import dataclass
from typing import Any, Literal

from linkfit import _core
from linkfit._frames import Frame

Format = Literal["text", "json", "csv", "markdown", "latex", "html"]


@dataclass(frozen=True)
class Note:
    """Something to know about a result. Programs match on `code`."""

    code: str
    message: str


class Summary:
    """What the command line prints for the same question. It shows itself in a notebook."""

    __module__ = "linkfit"

    def __init__(self, result: _core.Result, frame: Frame) -> None:
        self._result = result
        self._frame = frame

    @property
    def values(self) -> dict[str, Any]:
        """The single numbers and words, such as `aic` and `theta`."""
        return self._result.values

    @property
    def tables(self) -> dict[str, Any]:
        """Each table, as the kind of data frame that the model was fitted to."""
        return {key: self._frame.table(columns) for key, columns in self._result.tables.items()}

    @property
    def notes(self) -> list[Note]:
        """What the reader should know about the result."""
        return [Note(note.code, note.message) for note in self._result.notes]

    def format(self, format: Format = "text") -> str:
        """The summary as text, JSON, CSV, Markdown, LaTeX or HTML."""
        return self._result.text(format)

    def __repr__(self) -> str:
        return self.format().rstrip()

    def _repr_html_(self) -> str:
        return self.format("html")
