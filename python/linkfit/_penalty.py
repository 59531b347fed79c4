"""A penalty's options, from Python's forms to the core's."""

from collections.abc import Mapping
from typing import Any

from linkfit._errors import InputError


def penalty_arguments(options: Mapping[str, Any]) -> dict[str, Any]:
    arguments = dict(options)
    if "lambda_" in arguments:
        arguments["lambda"] = arguments.pop("lambda_")
    if isinstance(factors := arguments.get("penalty_factors"), Mapping):
        arguments["penalty_factors"] = [f"{term}={factor}" for term, factor in factors.items()]
    if isinstance(bounds := arguments.get("bounds"), Mapping):
        arguments["bounds"] = [f"{term}={_range(ends)}" for term, ends in bounds.items()]
    for name in ("unpenalized", "penalty_factors", "grouped", "bounds"):
        if isinstance(arguments.get(name), list | tuple) and not arguments[name]:
            arguments[name] = None
    return arguments


def _range(ends: Any) -> str:
    try:
        low, high = ends
    except (TypeError, ValueError):
        raise InputError(f"{ends!r} is no pair of `bounds`. Give one such as (0, None).") from None
    return ":".join("" if end is None else str(end) for end in (low, high))
