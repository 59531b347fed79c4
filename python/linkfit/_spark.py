"""The partitions of a Spark data frame.

Bringing rows from the JVM to Python costs far more than a pass over them. So each executor writes
its partitions once, as Arrow files in the application's folder, and its Python processes map those.
"""

import gc
import os
import shutil
import sys
import threading
import time
import uuid
import zipimport
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow
from pyspark import RDD, SparkFiles, StorageLevel
from pyspark.serializers import NoOpSerializer
from pyspark.sql.pandas.types import from_arrow_schema

from linkfit import _core
from linkfit._errors import InputError

Names = tuple[str, ...]


class Partitions:
    def __init__(self, data: Any, names: Names) -> None:
        if "_jdf" not in vars(data) or data.isStreaming:
            raise InputError(
                "Spark Connect and streams cannot keep rows on the executors between passes. Give "
                "a table of a classic Spark session, or collect the rows with toArrow()."
            )
        self._context = data.sparkSession.sparkContext
        self._folder = f"linkfit-{uuid.uuid4().hex}"
        data = select(data, names)
        # These are the batches of toArrow(). They come twice as fast as those of mapInArrow().
        batches = RDD(data._jdf.toArrowBatchRdd().toJavaRDD(), self._context, NoOpSerializer())
        write = partial(_write, self._folder, data.limit(0).toArrow().schema)
        self._rewritten = batches.mapPartitionsWithIndex(write)
        # Its cached blocks are empty. They draw each task to the executor that has the file.
        self._written = batches.mapPartitionsWithIndex(write).persist(StorageLevel.MEMORY_AND_DISK)
        try:
            self._written._jrdd.count()
        except BaseException:
            self.close()
            raise

    def exchange(self, names: Names, message: bytes) -> Sequence[bytes]:
        answer = partial(_answer, self._folder, names, message)
        replies: list[Any] = self._written.mapPartitionsWithIndex(answer).collect()
        if lost := [index for index, reply in enumerate(replies) if reply is None]:
            again = self._context.runJob(self._rewritten.mapPartitionsWithIndex(answer), list, lost)
            for index, reply in zip(lost, again, strict=True):
                replies[index] = reply
        return replies

    def close(self) -> None:
        if self._context._jsc is None:  # it has stopped
            return
        self._written.unpersist()
        # A task for each core. What they miss goes with the application's folder.
        everywhere = self._context.parallelize([], self._context.defaultParallelism)
        everywhere.mapPartitions(partial(_remove, self._folder)).collect()


def map_partitions(data: Any, names: Names, function: Callable[[Any], Any]) -> Any:
    """`function` takes a pyarrow table and gives one. The first row shows what its columns are."""
    data = select(data, names)
    schema = function(data.limit(1).toArrow()).schema

    def each(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            rows = pyarrow.table(batch).rename_columns(list(names))
            yield from function(rows).cast(schema).to_batches()

    numbered = data.toDF(*(f"c{j}" for j in range(len(names))))  # mapInArrow stumbles over a dot
    return numbered.mapInArrow(each, from_arrow_schema(schema))


def select(data: Any, names: Names) -> Any:
    return data.selectExpr(*("`" + name.replace("`", "``") + "`" for name in names))


# ---- On the executors


def _path(folder: str, index: int) -> Path:
    return Path(SparkFiles.getRootDirectory(), folder, f"{index}.arrows")


def _write(folder: str, schema: Any, index: int, batches: Iterable[bytes]) -> list[None]:
    path = _path(folder, index)
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}")
    stored = _with_codes(pyarrow.RecordBatch.from_pylist([], schema)).schema
    with pyarrow.ipc.new_stream(str(unfinished), stored) as writer:
        for message in batches:
            writer.write_batch(_with_codes(pyarrow.ipc.read_record_batch(message, schema)))
    unfinished.replace(path)
    _forget_archives()
    return []


def _with_codes(batch: Any) -> Any:
    """The core views a dictionary's codes, and would have to hash plain text each time."""
    texts = (pyarrow.string(), pyarrow.large_string())
    columns = [own.dictionary_encode() if own.type in texts else own for own in batch.columns]
    return pyarrow.record_batch(columns, batch.schema.names)


def _answer(
    folder: str, names: Names, message: bytes, index: int, rows: Iterable[None]
) -> list[bytes | None]:
    """None if the file is not on this executor."""
    list(rows)  # there are none, but they end only when the file is written
    _forget_archives()
    path = _path(folder, index)
    return [_OPEN.get(path, names, index).answer(message) if path.exists() else None]


def _forget_archives() -> None:
    """Before each task, PySpark 4.1 has every cached importer read its archive's index again. That
    takes longer than a pass over a million rows. An import that needs one makes it anew."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


def _remove(folder: str, rows: Iterable[None]) -> list[None]:
    shutil.rmtree(_path(folder, 0).parent, ignore_errors=True)
    return list(rows)


class _OpenPartitions:
    """The latest few of this process. Any process may get any partition, so keeping them all would
    hold a copy of the computed columns for each core."""

    _MOST = 4

    def __init__(self) -> None:
        self._open: dict[tuple[Path, Names], _core.Partition] = {}
        self._lock = threading.Lock()

    def get(self, path: Path, names: Names, index: int) -> _core.Partition:
        with self._lock:
            key = (path, names)
            partition = self._open.get(key) or _core.Partition(_read(path, names), index)
            if not self._open:
                gc.freeze()  # or PySpark searches every module for garbage after each task
                threading.Thread(target=self._watch, daemon=True).start()
            others = [item for item in self._open.items() if item[0] != key]
            self._open = dict([*others, (key, partition)][-self._MOST :])
            return partition

    def _watch(self) -> None:
        """No task can be aimed at one process, so each looks for the end of the fit itself."""
        while True:
            time.sleep(1)
            with self._lock:
                self._open = {key: own for key, own in self._open.items() if key[0].exists()}
                if not self._open:
                    return gc.unfreeze()


def _read(path: Path, names: Names) -> _core.Table:
    rows = pyarrow.ipc.open_stream(pyarrow.memory_map(str(path))).read_all()
    return _core.Table.from_arrow(rows.select(names).__arrow_c_stream__(), [])


_OPEN = _OpenPartitions()
