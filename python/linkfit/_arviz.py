"""Lays out a posterior's draws for ArviZ."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from linkfit._frames import Columns

try:
    import arviz
except ModuleNotFoundError as error:
    raise ImportError("to_arviz needs ArviZ. Install it with: pip install arviz") from error


def convert(answer: Callable[[str], dict[str, Columns]]) -> Any:
    """`answer` gives the tables of a question to the posterior."""
    table = answer("draws")["draws"]
    chains = int(table.pop(".chain")[-1])
    del table[".iteration"]
    draws = {name: values.reshape(chains, -1) for name, values in table.items()}
    stats = {
        "diverging": draws.pop("divergent__") != 0,
        "energy": draws.pop("energy__"),
        "lp": draws.pop("lp__"),
    }

    names = _Names()
    terms = [term for term in answer("summary")["posterior"]["term"] if term in draws]
    posterior = {names.new(term): draws.pop(term) for term in terms}

    # What is left are the group effects, in the order of their table, each named TERM[LEVEL].
    coords: dict[str, list[str]] = {}
    dims: dict[str, list[str]] = {}
    if draws:
        effects = answer("group_effects")["group_effects"]
        dimensions = {group: names.new(group) for group in dict.fromkeys(effects["group"])}
        rows = zip(draws, effects["group"], effects["level"], strict=True)
        for (term, group), run in groupby(
            rows, lambda row: (row[0].removesuffix(f"[{row[2]}]"), row[1])
        ):
            columns, _, levels = zip(*run, strict=True)
            name = names.new(term)
            posterior[name] = np.stack([draws[column] for column in columns], axis=-1)
            dims[name] = [dimensions[group]]
            coords[dimensions[group]] = list(levels)

    groups = {"posterior": posterior, "sample_stats": stats}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)


class _Names:
    """In xarray, variables and dimensions need different names, and a slash makes a path."""

    def __init__(self) -> None:
        self._taken = {"chain", "draw"}

    def new(self, name: str) -> str:
        name = name.replace("/", "÷")
        while name in self._taken:
            name = f"`{name}`"
        self._taken.add(name)
        return name
