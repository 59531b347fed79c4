"""Generalized linear models and their relatives.

>>> import linkfit
>>> fish = {"Time": [2, 6, 12, 18], "alive": [29, 24, 4, 1], "dead": [11, 16, 36, 39]}
>>> fit = linkfit.fit("cbind(alive, dead) ~ Time", fish, family="binomial")
>>> list(fit.coef)
['(Intercept)', 'Time']

The estimators for scikit-learn are in `linkfit.estimators`.
"""

from linkfit import _core
from linkfit._errors import Error, FitError, InputError, LinkfitWarning
from linkfit._fit import Fit
from linkfit._functions import compare, fit, fit_many, load, path, sample, suggest
from linkfit._many import Fits
from linkfit._path import Path
from linkfit._persist import Persisted, persist
from linkfit._posterior import Posterior
from linkfit._summary import Note, Summary

__version__: str = _core.version
FAMILIES: tuple[str, ...] = tuple(_core.families)
LINKS: tuple[str, ...] = tuple(_core.links)

__all__ = [
    "FAMILIES",
    "LINKS",
    "Error",
    "Fit",
    "FitError",
    "Fits",
    "InputError",
    "LinkfitWarning",
    "Note",
    "Path",
    "Persisted",
    "Posterior",
    "Summary",
    "compare",
    "fit",
    "fit_many",
    "load",
    "path",
    "persist",
    "sample",
    "suggest",
]
