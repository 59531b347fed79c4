"""One column of numpy or pandas, added to the core's table. Plain numbers are not copied."""

import datetime
import decimal
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkfit import _core
from linkfit._errors import InputError


def add_column(table: _core.Table, name: str, values: Any) -> None:
    """`values` is an array or a series of any library, or a sequence."""
    if type(values) is not np.ndarray:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(
            values, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
        ):
            if not isinstance(values.dtype, np.dtype):
                return _add_extension(table, name, getattr(values, "array", values), pandas)
        elif (polars := sys.modules.get("polars")) and isinstance(values, polars.Series):
            if isinstance(values.dtype, polars.Enum):
                codes = values.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
                return _add_coded(table, name, codes, list(values.dtype.categories), ordered=True)
        elif isinstance(values, np.ma.MaskedArray):
            plain = values.astype(float if values.dtype.kind in "fiu" else object)
            values = np.where(np.ma.getmaskarray(values), np.nan, plain.data)
        elif isinstance(values, list | tuple):
            values = np.array(values, dtype=object)  # which keeps None, and NaN among texts
        values = np.asarray(values)
    if values.ndim != 1:
        raise InputError(
            f"Column '{name}' has {values.ndim} dimensions. Give a list, or an array with one."
        )
    kind = values.dtype.kind
    if kind in "fiu":
        table.add_numbers(name, viewable(values))
    elif kind == "b":
        table.add_logical(name, np.ascontiguousarray(values))
    else:
        try:
            codes, distinct = factorize(values)
        except TypeError:  # lists and the like, which are an error only if the model uses them
            codes, distinct = np.arange(len(values), dtype=np.int32), list(values)
        _add_coded(table, name, codes, distinct, ordered=False)


def viewable(values: NDArray[Any]) -> NDArray[Any]:
    """The numbers as they are, if the core can read them so, and otherwise a copy that it can."""
    dtype = values.dtype
    if (
        dtype.isnative
        and dtype.char not in "eg"
        and values.flags.aligned
        and values.strides[0] >= 0
    ):
        return values
    return values.astype(np.float64)


def factorize(values: NDArray[Any]) -> tuple[NDArray[Any], Sequence[Any]]:
    if pandas := sys.modules.get("pandas"):
        codes, distinct = pandas.factorize(values)
        return codes, list(distinct)
    seen: dict[Any, int] = {}
    each = (-1 if x is None or x != x else seen.setdefault(x, len(seen)) for x in values)
    return np.fromiter(each, np.int32, len(values)), list(seen)


def _add_extension(table: _core.Table, name: str, array: Any, pandas: Any) -> None:
    if isinstance(array, pandas.Categorical):
        _add_coded(
            table, name, np.ascontiguousarray(array.codes), array.categories.tolist(), ordered=True
        )
    elif array.dtype.kind in "fiu":
        gaps = array.isna().any()
        values = array.to_numpy(dtype=np.float64, na_value=np.nan) if gaps else array.to_numpy()
        table.add_numbers(name, viewable(values))
    else:
        codes, distinct = array.factorize()
        _add_coded(table, name, codes, distinct.tolist(), ordered=False)


def _add_coded(
    table: _core.Table, name: str, codes: NDArray[Any], distinct: Sequence[Any], ordered: bool
) -> None:
    """A negative code is missing. Objects that are all numbers are numbers, unless ordered."""

    def all_are(kinds: Any) -> bool:
        return all(isinstance(value, kinds) for value in distinct)

    if distinct and all_are(np.timedelta64 | datetime.timedelta) and not ordered:
        # numpy takes these for integers, in a unit that varies, and their texts would sort wrongly.
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
        ranks = np.append(np.argsort(order), -1).astype(np.int32)
        labels = [label(distinct[i]) for i in order]
        return table.add_text(name, ranks[codes], labels, True, _doubt(name, distinct))
    if distinct and all_are(bool | np.bool_) and not ordered:
        table.add_logical(name, np.array([*distinct, -1], np.int8)[codes])
    elif all_are(numbers.Real | decimal.Decimal) and not ordered:
        table.add_numbers(name, np.array([*distinct, np.nan], np.float64)[codes])
    else:
        doubt = "" if ordered or all_are(str) else _doubt(name, distinct)
        table.add_text(name, codes, [label(value) for value in distinct], ordered, doubt)


def label(value: Any) -> str:
    """As the core spells the same value, so that a model finds its levels in any data."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _doubt(name: str, distinct: Sequence[Any]) -> str:
    odd = next(value for value in distinct if not isinstance(value, str))
    texts = [value for value in distinct if isinstance(value, str)]
    if texts:
        holds = f"both text and other values, such as '{texts[0]}' and {odd}"
    elif isinstance(
        odd, datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64
    ):
        holds = f"dates or times, such as {odd}"
    else:
        holds = f"values of type {type(odd).__name__}"
    remedy = f"Convert it to numbers, or write factor({name}) to take each value as a level."
    return f"Column '{name}' holds {holds}. {remedy}"
