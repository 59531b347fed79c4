"""Draws from a model's Bayesian posterior, and the questions that can be asked of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np

from linkfit import _core
from linkfit._fitted import Fitted, Names
from linkfit._summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PosteriorPlotKind = Literal["posterior", "trace", "predictive"]


class Posterior(Fitted[_core.Posterior]):
    """Draws whose chains have mixed, from `linkfit.sample`.

    Tables come back as the kind of data frame that went in. Intervals have equal tails. As a fit
    does, it views its data, which must not be changed in place while it is in use.
    """

    __module__ = "linkfit"

    def summary(self, *, level: float = 0.95) -> Summary:
        """The tables `posterior` and `priors`, with the notes."""
        return Summary(self._model.ask("summary", _core.Table(), {"level": level}, 0), self._frame)

    @cached_property
    def values(self) -> Mapping[str, Any]:
        """The single numbers and words of the summary, such as `nobs` and `divergences`."""
        return self.summary().values

    @property
    def parameters(self) -> Any:
        """The table of each one's mean, interval, R-hat, effective draws and Monte Carlo error."""
        return self.summary().tables["posterior"]

    @property
    def priors(self) -> Any:
        """The table of the priors that were used, whether given or scaled to the data."""
        return self.summary().tables["priors"]

    def group_effects(self, *, level: float = 0.95) -> Any:
        """Each group's random effects, with the columns of `parameters`."""
        result = self._ask("group_effects", {"level": level})
        return self._frame.table(result.tables["group_effects"])

    def draws(self) -> Any:
        """A row for each draw, and a column for each parameter and group effect.

        Before them are `.chain` and `.iteration`, from 1, and after them the sampler's `lp__`,
        `energy__` and `divergent__`.
        """
        columns = self._ask("draws", {}).tables["draws"]
        whole = {key: columns[key].astype(np.int64) for key in (".chain", ".iteration")}
        return self._frame.table(columns | whole)

    def loo(self) -> Summary:
        """How well each row is predicted from the others (PSIS-LOO).

        The values are `elpd_loo`, `std_error` and `p_loo`. In the table `rows`, which has each
        one's `pareto_k`, `row` counts from 1.
        """
        return Summary(self._ask("loo", {}), self._frame)

    def plot(
        self,
        kind: PosteriorPlotKind = "posterior",
        *,
        terms: Names = (),
        level: float = 0.95,
        seed: int = 1,
    ) -> "Figure":
        """A matplotlib figure, which pyplot holds until it is closed.

        `terms` chooses parameters. "predictive" sets the data against data that the model draws.
        """
        from linkfit._plot import draw

        terms = [terms] if isinstance(terms, str) else list(terms)
        options = {"kind": kind, "terms": terms or None, "level": level, "seed": seed}
        return draw(self._ask("plot", options))

    def to_arviz(self) -> Any:
        """The groups `posterior` and `sample_stats`: a DataTree, or InferenceData before ArviZ 1.

        A random term's group effects are one variable, such as "(1 | tank)", along the
        dimension "tank".
        """
        from linkfit._arviz import convert

        return convert(lambda question: self._ask(question, {}).tables)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A posterior can't be pickled. Keep its summary(), draws() or to_arviz(), or sample "
            "again with the same seed."
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().format("html")
