"""The partitions of a Dask data frame. Dask holds, moves and recomputes them like any result."""

import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

import dask
from dask.sizeof import sizeof

from linkfit import _core
from linkfit._errors import InputError
from linkfit._frames import Pandas

Names = tuple[str, ...]


class Held:
    """One partition on a worker, with what the core has learnt from the columns last used."""

    def __init__(self, rows: Any, index: int) -> None:
        self._rows = rows
        self._index = index
        self._latest: dict[Names, _core.Partition] = {}

    def answer(self, names: Names, message: bytes) -> bytes:
        partition = self._latest.get(names)
        if partition is None:
            partition = _core.Partition(Pandas(self._rows).read(names), self._index)
            self._latest = {names: partition}
        return partition.answer(message)

    # Only the rows move or spill, since the next message teaches the rest again.
    def __reduce__(self) -> tuple[type, tuple[Any, int]]:
        return Held, (self._rows, self._index)

    # By this the scheduler knows to bring the tasks to the rows.
    def __sizeof__(self) -> int:
        return int(sizeof(self._rows))


class Partitions:
    def __init__(self, data: Any, names: Names) -> None:
        _require_linkfit()
        parts = select(data, names).to_delayed()
        hold = dask.delayed(Held)
        self._held = dask.persist(*(hold(part, index) for index, part in enumerate(parts)))

    def exchange(self, names: Names, message: bytes) -> Sequence[bytes]:
        shared = dask.delayed(message)  # which then goes once to each worker, not to each task
        answer = dask.delayed(Held.answer)
        tasks = [answer(held, names, shared) for held in self._held]
        replies: Sequence[bytes] = dask.compute(*tasks)
        return replies

    def close(self) -> None:
        self._held = ()


def map_partitions(data: Any, names: Names, function: Callable[[Any], Any]) -> Any:
    """`function` takes a pandas table and gives one. The first row shows what its columns are."""
    _require_linkfit()
    data = select(data, names)
    heads = (data.partitions[index].head(1) for index in range(data.npartitions))
    empty = function(next(filter(len, heads), data._meta)).iloc[:0]
    return data.map_partitions(lambda rows: function(rows) if len(rows) else empty, meta=empty)


def _require_linkfit() -> None:
    """A worker that cannot unpickle a task shuts down, and the driver then waits for ever."""
    try:
        dask.delayed(pkgutil.resolve_name)("linkfit:__version__").compute()
    except ImportError as error:
        raise InputError(
            f"A worker cannot import linkfit ({error}). Install it on every worker."
        ) from error


def select(data: Any, names: Names) -> Any:
    return data[[key for key in data.columns if str(key) in names]]
