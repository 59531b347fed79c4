"""Penalised fits over a range of lambdas."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._errors import InputError
from linkfit._fit import Fit
from linkfit._frames import Frame
from linkfit._summary import Note, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Path:
    """The fits that `linkfit.path` made, one for each lambda."""

    __module__ = "linkfit"

    def __init__(self, path: _core.Path, frame: Frame, source: _core.Source, threads: int) -> None:
        self._path = path
        self._frame = frame
        self._source = source
        self._threads = threads

    @cached_property
    def _result(self) -> _core.Result:
        return self._path.summary()

    def summary(self) -> Summary:
        """The tables `steps`, `coefficients` (of the chosen model) and `estimates` (of all)."""
        return Summary(self._result, self._frame)

    @property
    def values(self) -> Mapping[str, Any]:
        """The single numbers and words; with folds, also `lambda_min` and `lambda_1se`."""
        return self.summary().values

    @property
    def notes(self) -> list[Note]:
        """What `path` warned of."""
        return [Note(note.code, note.message) for note in self._path.notes]

    @property
    def steps(self) -> Any:
        """The table of each lambda's `nonzero` count, `deviance` and, with folds, `cv_deviance`."""
        return self._frame.table(self._result.tables["steps"])

    @property
    def terms(self) -> list[str]:
        """The names of the coefficients."""
        return self._path.terms

    @property
    def coef(self) -> NDArray[np.float64]:
        """A row for each step, and a column for each of the `terms`."""
        tables = self._result.tables
        entries = tables["estimates"]
        coef = np.zeros((len(tables["steps"]["lambda"]), len(self.terms)))
        rows, columns = (entries[key].astype(np.intp) - 1 for key in ("step", "column"))
        coef[rows, columns] = entries["estimate"]
        return coef

    def model(self, step: int | None = None) -> Fit:
        """The fit that the folds chose, or that of a row of `steps`. It predicts and saves."""
        if step is not None:
            count = len(self._result.tables["steps"]["lambda"])
            if not -count <= step < count:
                raise InputError(f"The path has {count} steps. Give 0 to {count - 1}, not {step}.")
            step = int(step) % count
        return Fit(self._path.model(step), self._frame, self._source, self._threads)

    def plot(self) -> "Figure":
        """A matplotlib figure of the coefficients, and with folds of the held-out deviance."""
        from linkfit._plot import draw

        return draw(self._path.plot())

    def __reduce__(self) -> NoReturn:
        raise TypeError("A path can't be pickled. Keep its model(), summary() or coef.")

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().format("html")
