"""The kinds of data frame: how the core reads each, and how a table goes back as one."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._columns import add_column
from linkfit._errors import InputError

Columns = dict[str, Any]


class Frame:
    """A dict of arrays, and the base of the other kinds. Without data it only makes tables."""

    def __init__(self, data: Any = None) -> None:
        self.data = data

    def names(self) -> list[str]:
        return [str(name) for name in self.data]

    def read(self, names: Sequence[str]) -> _core.Table:
        table = _core.Table()
        keys = {str(key): key for key in self.data}
        for name in names:
            values = self.data[keys[name]]
            # A single value, as in predict({"Time": 6}), is a column of one row.
            add_column(table, name, [values] if np.isscalar(values) else values)
        return table

    def table(self, columns: Columns, rows: NDArray[np.int64] | slice | None = None) -> Any:
        """`rows` says which rows of the data those of the table belong to, if any."""
        return columns

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        return dict(zip(names, values, strict=True))


class Records(Frame):
    """A structured numpy array."""

    def __init__(self, data: Any = None) -> None:
        super().__init__(data if data is None else {name: data[name] for name in data.dtype.names})


class Pandas(Frame):
    def names(self) -> list[str]:
        return [str(name) for name in self.data.columns.tolist()]

    def read(self, names: Sequence[str]) -> _core.Table:
        table = _core.Table()
        wanted = set(names)
        for position, name in enumerate(self.names()):
            if name in wanted:
                # The public ways make a Series of each column, which costs more than a small fit.
                add_column(table, name, self.data._get_column_array(position))
        return table

    def table(self, columns: Columns, rows: NDArray[np.int64] | slice | None = None) -> Any:
        import pandas

        return pandas.DataFrame(
            columns, index=None if rows is None else self.data.index[rows], copy=False
        )

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        import pandas

        return pandas.Series(values, index=names, dtype=float)


class Polars(Frame):
    def names(self) -> list[str]:
        lazy = hasattr(self.data, "collect")
        return list(self.data.collect_schema() if lazy else self.data.columns)

    def read(self, names: Sequence[str]) -> _core.Table:
        import polars

        data = self.data
        if isinstance(data, polars.LazyFrame):
            data = data.select(polars.selectors.by_name(names)).collect()
        elif len(names) < data.width:
            data = data[list(names)] if names else data[:, :1]
        enums = [
            name
            for name, kind in zip(data.columns, data.dtypes, strict=True)
            if type(kind) is polars.Enum
        ]
        return _core.Table.from_arrow(data.__arrow_c_stream__(), enums)

    def table(self, columns: Columns, rows: NDArray[np.int64] | slice | None = None) -> Any:
        import polars

        return polars.DataFrame(columns, nan_to_null=True)


class Arrow(Frame):
    """A table of pyarrow's."""

    def names(self) -> list[str]:
        return list(self.data.schema.names)

    def read(self, names: Sequence[str]) -> _core.Table:
        return _core.Table.from_arrow(self.data.select(names).__arrow_c_stream__(), [])

    def table(self, columns: Columns, rows: NDArray[np.int64] | slice | None = None) -> Any:
        import pyarrow

        return pyarrow.table(
            {key: pyarrow.array(cells, from_pandas=True) for key, cells in columns.items()}
        )


class DuckDb(Arrow):
    def names(self) -> list[str]:
        return list(self.data.columns)

    def read(self, names: Sequence[str]) -> _core.Table:
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        data = self.data.project(", ".join(quoted) or "1")
        enums = [
            name for name, kind in zip(data.columns, data.types, strict=True) if kind.id == "enum"
        ]
        return _core.Table.from_arrow(data.__arrow_c_stream__(), enums)

    def table(self, columns: Columns, rows: NDArray[np.int64] | slice | None = None) -> Any:
        import duckdb

        return duckdb.from_arrow(super().table(columns))


class Stream(Frame):
    """Anything else that gives an Arrow stream. It may do so only once, so all of it is kept."""

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        if data is not None:
            self._table = _core.Table.from_arrow(data.__arrow_c_stream__(), [])

    def names(self) -> list[str]:
        return self._table.names

    def read(self, names: Sequence[str]) -> _core.Table:
        return self._table


_KINDS = (
    ("pandas", ("DataFrame",), Pandas),
    ("polars", ("DataFrame", "LazyFrame"), Polars),
    ("pyarrow", ("Table", "RecordBatch"), Arrow),
    ("duckdb", ("DuckDBPyRelation",), DuckDb),
)


def frame_of(data: Any) -> Frame:
    # A library that nobody has imported made no data.
    for library, classes, kind in _KINDS:
        module = sys.modules.get(library)
        if module and isinstance(data, tuple(getattr(module, name) for name in classes)):
            return kind(data)
    if isinstance(data, Mapping):
        return Frame(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Records(data)
    if hasattr(data, "__arrow_c_stream__"):
        return Stream(data)
    raise InputError(
        f"The data is of type {type(data).__name__}, which has no named columns. Give a "
        "pandas, polars, pyarrow or DuckDB table, or a dict of arrays. For a matrix, use "
        "linkfit.estimators."
    )


def read_some(frame: Frame, wanted: Sequence[str]) -> _core.Table:
    """Reads the wanted columns. If one is absent, reads others too, so the core can suggest one."""
    names = frame.names()
    present = Counter(names)
    if not all(name in present for name in wanted) or not wanted:
        return frame.read([name for name in names if present[name] == 1])
    return frame.read(list(dict.fromkeys(wanted)))
