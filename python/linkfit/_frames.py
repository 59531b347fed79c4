"""The kinds of data frame: how the core reads each, and how a table goes back as one."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._columns import add_column
from linkfit._errors import InputError

Columns = dict[str, Any]
Rows = NDArray[np.int64] | slice


class Frame:
    """A dict of arrays, and the base of the other kinds. Without data it only makes tables."""

    def __init__(self, data: Any = None) -> None:
        self.data = data
        # What a lazy frame may take before it is spilled: "" for the default, None for no limit.
        self.memory: str | None = None

    def kind(self) -> type["Frame"]:
        """The class that makes its tables."""
        return type(self)

    def frame_of_new(self, data: Any) -> "Frame":
        """The frame of new rows, for a model that was fitted to this one."""
        return frame_of(data)

    def can_take(self) -> bool:
        """False where a second reading may give other rows, or none."""
        return True

    def names(self) -> list[str]:
        return [str(name) for name in self.data]

    def read(self, names: Sequence[str]) -> _core.Source:
        table = _core.Table()
        keys = {str(key): key for key in self.data}
        for name in names:
            values = self.data[keys[name]]
            # A single value, as in predict({"Time": 6}), is a column of one row.
            add_column(table, name, [values] if np.isscalar(values) else values)
        return table

    def take(self, name: str, rows: Rows) -> Any:
        """Some rows of a column, in its own type."""
        values = self.data[list(self.data)[self.names().index(name)]]
        return np.atleast_1d(np.array(values, object) if isinstance(values, list) else values)[rows]

    def shares(self, other: "Frame", names: Sequence[str]) -> bool:
        """Whether these columns of the other are this one's too."""
        if isinstance(self.data, dict) and isinstance(other.data, dict):
            return all(
                self.data.get(key) is values
                for key, values in other.data.items()
                if str(key) in names
            )
        return self.data is other.data

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        """`rows` says which rows of the data those of the table belong to, if any."""
        return columns

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        return dict(zip(names, values, strict=True))


class Records(Frame):
    """A structured numpy array."""

    def __init__(self, data: Any = None) -> None:
        super().__init__(data if data is None else {name: data[name] for name in data.dtype.names})


class Pandas(Frame):
    def __init__(self, data: Any = None) -> None:
        # The same memory, but not the caller's later sorting or assignments.
        super().__init__(data if data is None else data.copy(deep=False))

    def names(self) -> list[str]:
        return [str(name) for name in self.data.columns.tolist()]

    def read(self, names: Sequence[str]) -> _core.Table:
        table = _core.Table()
        wanted = set(names)
        for position, name in enumerate(self.names()):
            if name in wanted:
                # The public ways make a Series of each column, which costs more than a small fit.
                add_column(table, name, self.data._get_column_array(position))
        if not names:  # the core counts rows by columns
            add_column(table, "(rows)", np.zeros(len(self.data), bool))
        return table

    def take(self, name: str, rows: Rows) -> Any:
        return self.data.iloc[:, self.names().index(name)].array[rows].copy()

    def shares(self, other: Frame, names: Sequence[str]) -> bool:
        return (
            isinstance(other, Pandas)
            and self.data.index.equals(other.data.index)
            and set(names) <= set(self.names())
            and all(
                self.data.iloc[:, self.names().index(name)].equals(
                    other.data.iloc[:, other.names().index(name)]
                )
                for name in names
            )
        )

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        import pandas

        return pandas.DataFrame(
            columns, index=None if rows is None else self.data.index[rows], copy=False
        )

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        import pandas

        return pandas.Series(values, index=names, dtype=float)


class Polars(Frame):
    def can_take(self) -> bool:
        return not hasattr(self.data, "collect")

    def names(self) -> list[str]:
        return list(self.data.columns if self.can_take() else self.data.collect_schema())

    def take(self, name: str, rows: Rows) -> Any:
        return self.data[name][rows]

    def read(self, names: Sequence[str]) -> _core.Table:
        import polars

        data = self.data
        if isinstance(data, polars.LazyFrame):
            data = data.select(polars.selectors.by_name(names))
        elif len(names) < data.width:
            data = data[list(names)] if names else data[:, :1]
        enums = [name for name, kind in data.collect_schema().items() if type(kind) is polars.Enum]
        if isinstance(data, polars.LazyFrame):
            if self.memory is not None and names and hasattr(data, "collect_batches"):
                batches = data.collect_batches(lazy=True)
                if hasattr(batches, "__arrow_c_stream__"):
                    return _core.Table.from_arrow(batches.__arrow_c_stream__(), enums, self.memory)
            data = data.collect()
        return _core.Table.from_arrow(data.__arrow_c_stream__(), enums)

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        import polars

        return polars.DataFrame(columns, nan_to_null=True)


class Arrow(Frame):
    """A table of pyarrow's."""

    def names(self) -> list[str]:
        return list(self.data.schema.names)

    def take(self, name: str, rows: Rows) -> Any:
        return self.data[name][rows] if isinstance(rows, slice) else self.data[name].take(rows)

    def read(self, names: Sequence[str]) -> _core.Table:
        return _core.Table.from_arrow(self.data.select(names).__arrow_c_stream__(), [])

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        import pyarrow

        arrays = {
            key: pyarrow.array(cells, from_pandas=True)
            for key, cells in columns.items()
            if isinstance(cells, np.ndarray | list)
        }
        return pyarrow.table(columns | arrays)


class Dataset(Arrow):
    """Files that pyarrow reads as one table."""

    def can_take(self) -> bool:
        return False

    def read(self, names: Sequence[str]) -> _core.Table:
        from pyarrow import dataset

        # By default it reads ahead far enough to fill a small memory.
        options: dict[str, Any] = {"batch_readahead": 2, "fragment_readahead": 1}
        if isinstance(getattr(self.data, "format", None), dataset.ParquetFileFormat):
            options["fragment_scan_options"] = dataset.ParquetFragmentScanOptions(pre_buffer=False)
        scanner = self.data.scanner(columns=list(names), use_threads=False, **options)
        return _core.Table.from_arrow(scanner.to_reader().__arrow_c_stream__(), [], self.memory)


class DuckDb(Arrow):
    def can_take(self) -> bool:
        return False

    def names(self) -> list[str]:
        return list(self.data.columns)

    def read(self, names: Sequence[str]) -> _core.Table:
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        data = self.data.project(", ".join(quoted) or "1")
        enums = [
            name for name, kind in zip(data.columns, data.types, strict=True) if kind.id == "enum"
        ]
        return _core.Table.from_arrow(data.__arrow_c_stream__(), enums, self.memory)

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        import duckdb

        return duckdb.from_arrow(super().table(columns))


class Stream(Frame):
    """Anything else that gives an Arrow stream. It may do so only once, so all of it is kept."""

    @cached_property
    def _table(self) -> _core.Table:
        stream = self.data if hasattr(self.data, "__arrow_c_stream__") else self.data.to_reader()
        try:
            return _core.Table.from_arrow(stream.__arrow_c_stream__(), [], self.memory)
        except InputError as error:
            # What a generator raises comes through the stream only as a traceback's text.
            if "\nKeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None
            raise

    def can_take(self) -> bool:
        return False

    def names(self) -> list[str]:
        return self._table.names

    def read(self, names: Sequence[str]) -> _core.Table:
        return self._table


class Distributed(Frame):
    """Rows on a cluster, which stay there. Its small tables are pandas'."""

    _module: str  # with the library's `Partitions` and `map_partitions`
    _kept: Any = None  # the `Partitions`, if they outlast a fit

    @property
    def _library(self) -> Any:
        return import_module(self._module)

    def kind(self) -> type[Frame]:
        return Pandas

    def can_take(self) -> bool:
        return False

    def names(self) -> list[str]:
        return [str(name) for name in self.data.columns]

    def read(self, names: Sequence[str]) -> _core.Source:
        return _core.Cluster(partial(self._connect, tuple(names)))

    def _connect(self, names: tuple[str, ...]) -> tuple[Callable[..., Any], Callable[[], None]]:
        partitions = self._kept or self._library.Partitions(self.data, names)
        return partial(partitions.exchange, names), lambda: self._leave(partitions)

    def _leave(self, partitions: Any) -> None:
        if partitions is not self._kept:
            partitions.close()

    def persisted(self, names: Sequence[str]) -> Self:
        frame = type(self)(self._library.select(self.data, tuple(names)))
        frame._kept = self._library.Partitions(frame.data, tuple(names))
        return frame

    def release(self) -> None:
        partitions, self._kept = self._kept, None
        self._leave(partitions)

    def shares(self, other: Frame, names: Sequence[str]) -> bool:
        return False  # so fits are compared as they are, and not fitted again

    def table(self, columns: Columns, rows: Rows | None = None) -> Any:
        return Pandas().table(columns)

    def series(self, names: Sequence[str], values: Sequence[float]) -> Any:
        return Pandas().series(names, values)

    def map(self, names: Sequence[str], function: Callable[[Any], Any]) -> Any:
        """A lazy frame of what the function makes of these columns, a partition at a time."""
        present = self.names()
        if not names or not set(names) <= set(present):  # the core then says which is absent
            names = present
        return self._library.map_partitions(self.data, tuple(dict.fromkeys(names)), function)


class Dask(Distributed):
    _module = "linkfit._dask"


class Spark(Distributed):
    _module = "linkfit._spark"


_KINDS = (
    ("pandas", ("DataFrame",), Pandas),
    ("polars", ("DataFrame", "LazyFrame"), Polars),
    ("pyarrow", ("Table", "RecordBatch"), Arrow),
    ("pyarrow.dataset", ("Dataset",), Dataset),
    ("pyarrow.dataset", ("Scanner",), Stream),
    ("duckdb", ("DuckDBPyRelation",), DuckDb),
    ("dask.dataframe", ("DataFrame",), Dask),
    ("pyspark.sql", ("DataFrame",), Spark),
)


def frame_of(data: Any) -> Frame:
    # A library that nobody has imported made no data.
    for library, classes, kind in _KINDS:
        module = sys.modules.get(library)
        if module and isinstance(data, tuple(getattr(module, name) for name in classes)):
            return kind(data)
    if isinstance(data, Mapping):
        return Frame(dict(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Records(data)
    if hasattr(data, "__arrow_c_stream__") and type(data).__name__ != "Series":
        return Stream(data)
    if isinstance(persisted := getattr(data, "_linkfit_frame", None), Frame):
        return persisted
    raise InputError(
        f"The data is of type {type(data).__name__}, which has no named columns. Give a "
        "pandas, polars, pyarrow, DuckDB, Dask or Spark table, or a dict of arrays. For a matrix, "
        "use linkfit.estimators."
    )


def read_some(frame: Frame, wanted: Sequence[str]) -> _core.Source:
    """Reads the wanted columns. If one is absent, reads others too, so the core can suggest one."""
    names = frame.names()
    present = Counter(names)
    if not all(name in present for name in wanted) or not wanted:
        return frame.read([name for name in names if present[name] == 1])
    return frame.read(list(dict.fromkeys(wanted)))


def read_grouped(frame: Frame, spec: _core.Spec, group: str | None) -> _core.Source:
    """Reads the columns of a model, and that of the groups which its checks look within."""
    if not isinstance(group, str | None):
        raise InputError(
            "`group` takes the name of a column. Put the values in the data, and name it."
        )
    return read_some(frame, spec.columns_used(frame.names()) + ([group] if group else []))
