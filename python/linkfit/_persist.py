"""A cluster's rows, kept ready from one fit to the next."""

from collections.abc import Iterable
from typing import Any, Self

from linkfit._errors import InputError
from linkfit._frames import Distributed, frame_of


class Persisted:
    """From `linkfit.persist`. It serves wherever its data frame would."""

    __module__ = "linkfit"

    def __init__(self, frame: Distributed) -> None:
        self._linkfit_frame = frame

    def close(self) -> None:
        """Frees the workers' copy. A later fit loads the data frame again, as usual."""
        self._linkfit_frame.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def persist(data: Any, columns: str | Iterable[str] | None = None) -> Persisted:
    """Keeps a Dask or Spark data frame on its workers, in the form that fits read.

    Without this, each fit and each `anova` loads the rows again. Use the result in a `with`
    statement, or `close` it.

    Args:
        data: A Dask or Spark data frame.
        columns: Those that the models may use; by default all.
    """
    frame = frame_of(data)
    if not isinstance(frame, Distributed):
        raise InputError("Only a Dask or Spark data frame is persisted. Fit other data as it is.")
    present = frame.names()
    wanted = [columns] if isinstance(columns, str) else list(columns or present)
    for name in wanted:
        if name not in present:
            raise InputError(f"The data has no column '{name}'. Check `columns`.")
    return Persisted(frame.persisted([name for name in present if name in wanted]))
