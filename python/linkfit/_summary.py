"""A result in full: its values, tables, notes and printed forms."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from linkfit import _core
from linkfit._errors import InputError
from linkfit._frames import Columns, Frame

Format = Literal["text", "json", "csv", "markdown", "latex", "html"]


@dataclass(frozen=True)
class Note:
    """Something to know about a result. Programs match on `code`."""

    code: str
    message: str


@dataclass(frozen=True)
class _Written:
    """The core's result in a form that pickles."""

    values: dict[str, Any]
    tables: dict[str, Columns]
    notes: list[Note]
    texts: dict[str, str]

    def text(self, format: str) -> str:
        if format not in self.texts:
            raise InputError(f"There is no `format` '{format}'. Use {', '.join(self.texts)}.")
        return self.texts[format]


class Summary:
    """What the command line prints for the same question. It shows itself in a notebook."""

    __module__ = "linkfit"

    def __init__(self, result: _core.Result | _Written, frame: Frame) -> None:
        self._result = result
        self._frame = frame

    @property
    def values(self) -> dict[str, Any]:
        """The single numbers and words, such as `aic` and `theta`."""
        return dict(self._result.values)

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

    def __reduce__(self) -> tuple[type["Summary"], tuple[_Written, Frame]]:
        texts = {format: self.format(format) for format in get_args(Format)}
        written = _Written(self.values, self._result.tables, self.notes, texts)
        return Summary, (written, self._frame.kind()())

    def __repr__(self) -> str:
        return self.format().rstrip()

    def _repr_html_(self) -> str:
        return self.format("html")
