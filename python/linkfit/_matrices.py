"""A matrix of predictors as columns of a table and terms of a formula."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._columns import viewable
from linkfit._errors import InputError
from linkfit._frames import Frame, frame_of

Array = NDArray[Any]

# Sparse columns that must be written out are so in batches of this many values.
_MOST_VALUES = 2**24
_FEWEST_IN_FACTOR = 4
# Under a penalty, more columns than this are faster as they are than as factors.
_MOST_AS_FACTORS = 1000


@dataclass
class Design:
    source: _core.Source
    terms: list[str]
    features: dict[str, int]  # the column of the matrix that each coefficient belongs to


def dense_design(matrix: Array, features: list[int], others: Mapping[str, Array]) -> Design:
    """Views the features of a matrix in either order."""
    table = _table_of(others)
    terms = _add_columns(table, matrix, features)
    return Design(table, terms, dict(zip(terms, features, strict=True)))


class Matrix(Frame):
    """A dense or sparse matrix, whose columns are x0, x1 and so on, beside some named vectors."""

    def __init__(self, matrix: Any = None, vectors: Mapping[str, Any] | None = None) -> None:
        super().__init__(vectors or {})
        self._matrix = matrix

    def kind(self) -> type[Frame]:
        return Frame

    def frame_of_new(self, data: Any) -> Frame:
        if len(getattr(data, "shape", ())) != 2:
            return frame_of(data)
        with suppress(InputError):
            if "x0" in (frame := frame_of(data)).names():
                return frame
        own, given = (_names_of(x) for x in (self._matrix, data))
        if own and given and own != given:
            if not set(own) <= set(given):
                raise InputError(
                    "The columns are named unlike the fitted ones. Give the same names."
                )
            data = data[own]
        if data.shape[1] != (width := self._matrix.shape[1]):
            raise InputError(f"The matrix has {data.shape[1]} columns. Give the model's {width}.")
        return Matrix(data)

    def can_take(self) -> bool:
        return False

    def read(self, names: Sequence[str]) -> _core.Table:
        """All of it, whatever the names."""
        own = self._matrix
        matrix = _canonical(own) if hasattr(own, "tocsc") else np.asarray(own)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError("The predictors are no matrix of numbers. Give one, or a formula.")
        table = super().read(self.names())
        assert isinstance(table, _core.Table)  # as a dict's always is
        _add_columns(table, matrix, list(range(matrix.shape[1])))
        return table


def _names_of(matrix: Any) -> list[str | int]:
    """Those of a data frame's columns. An array has none."""
    return [name for name in getattr(matrix, "columns", ()) if isinstance(name, str | int)]


def _canonical(matrix: Any) -> Any:
    """A copy in sparse columns, with each entry once and none that is zero."""
    matrix = matrix.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _add_columns(table: _core.Table, matrix: Any, features: list[int]) -> list[str]:
    """Views them, and gives their names. A sparse matrix must be canonical."""
    names = [f"x{j}" for j in features]
    if isinstance(matrix, np.ndarray):
        own = viewable(matrix)
        table.add_matrix(names, features, own if own.strides[1] >= 0 else own.copy())
    else:
        at, values = np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float64)
        table.add_sparse(names, features, matrix.shape[0], matrix.indptr.tolist(), at, values)
    return names


def _table_of(numbers: Mapping[str, Array]) -> _core.Table:
    table = _core.Table()
    for name, values in numbers.items():
        table.add_numbers(name, viewable(values))
    return table


@dataclass
class _Factors:
    """Runs of columns with at most one entry in any row, as one-hot encoding makes.

    Each is a factor again, times a number unless its entries are all 1, and costs one column.
    """

    terms: list[str] = field(default_factory=list)
    features: dict[str, int] = field(default_factory=dict)
    codes: dict[str, tuple[Array, list[str]]] = field(default_factory=dict)
    numbers: dict[str, Array] = field(default_factory=dict)

    def add(self, matrix: Any, run: list[int], intercept: bool) -> None:
        own = matrix[:, run]
        factor, number = f"g{run[0]}_", f"v{run[0]}"
        # With an intercept the reference is the first level: that of rows without an entry, if any.
        plain = intercept and bool((own.data == 1).all())
        codes = np.full(own.shape[0], 0 if plain else 1, np.int32)
        codes[own.indices] = np.repeat(
            np.arange(1, len(run) + 1, dtype=np.int32), np.diff(own.indptr)
        )
        self.codes[factor] = codes, ["none", *map(str, run)]
        if not plain:
            self.numbers[number] = np.zeros(own.shape[0])
            self.numbers[number][own.indices] = own.data
        self.terms.append(factor if plain else f"{number}:{factor}")
        self.features |= {f"{self.terms[-1]}{j}": j for j in run}


def _runs(matrix: Any, features: list[int]) -> list[list[int]]:
    runs: list[list[int]] = [[]]
    taken_by = np.zeros(matrix.shape[0], np.int16 if len(features) < 2**15 else np.int32)
    for j in features:
        rows = matrix.indices[matrix.indptr[j] : matrix.indptr[j + 1]]
        if len(rows) == 0:
            continue
        if (taken_by[rows] == len(runs)).any():
            runs.append([])
        runs[-1].append(j)
        taken_by[rows] = len(runs)
    return runs


def sparse_design(
    matrix: Any, features: list[int], others: Mapping[str, Array], intercept: bool
) -> Design:
    """A column without an entry gets no coefficient."""
    matrix = _canonical(matrix)
    factors = _Factors()
    single: list[int] = []
    for run in _runs(matrix, features):
        if len(run) >= _FEWEST_IN_FACTOR:
            factors.add(matrix, run, intercept)
        else:
            single += run

    at_once = max(_MOST_VALUES // max(len(single), 1), 1)
    whole = at_once >= matrix.shape[0]
    rest = matrix[:, single] if whole else matrix[:, single].tocsr()

    def tables() -> Iterator[_core.Table]:
        for first in range(0, matrix.shape[0], at_once):
            rows = slice(first, first + at_once)
            dense = (rest if whole else rest[rows]).toarray(order="F")
            numbers = {name: values[rows] for name, values in {**factors.numbers, **others}.items()}
            table = _table_of({f"x{j}": dense[:, i] for i, j in enumerate(single)} | numbers)
            for name, (codes, labels) in factors.codes.items():
                table.add_text(name, codes[rows], labels, True)
            yield table

    first = next(tables())
    return Design(
        first if whole else _core.Batches(first, tables),
        [f"x{j}" for j in single] + factors.terms,
        {f"x{j}": j for j in single} | factors.features,
    )


def penalised_sparse_design(
    matrix: Any, features: list[int], others: Mapping[str, Array]
) -> Design:
    """Every column that has an entry gets a coefficient, since a penalty needs no reference."""
    matrix = _canonical(matrix)
    factors = _Factors()
    if len(features) <= _MOST_AS_FACTORS:
        entries = np.diff(matrix.indptr)
        for run in _runs(matrix, features):
            if len(run) >= _FEWEST_IN_FACTOR and 2 * entries[run].sum() > matrix.shape[0]:
                factors.add(matrix, run, intercept=False)
    taken = set(factors.features.values())
    single = [j for j in features if j not in taken]
    table = _table_of({**factors.numbers, **others})
    for name, (codes, labels) in factors.codes.items():
        table.add_text(name, codes, labels, True)
    terms = _add_columns(table, matrix, single)
    return Design(
        table, terms + factors.terms, dict(zip(terms, single, strict=True)) | factors.features
    )
