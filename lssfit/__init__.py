"""Distributional regression: location, scale and shape each depend on covariates."""

from importlib import import_module
from typing import TYPE_CHECKING

from lssfit.version import VERSION

if TYPE_CHECKING:
    from lssfit.api import (
        Model,
        Reference,
        centile_charts,
        compare,
        distribution,
        fit,
        peak_bmd,
        search_components,
        search_families,
        select,
        simulate,
        term_tests,
        validate,
    )
    from lssfit.errors import DataError, FitError, LssfitError, SpecError

__version__ = VERSION

__all__ = [
    "DataError",
    "FitError",
    "LssfitError",
    "Model",
    "Reference",
    "SpecError",
    "__version__",
    "centile_charts",
    "compare",
    "distribution",
    "fit",
    "peak_bmd",
    "search_components",
    "search_families",
    "select",
    "simulate",
    "term_tests",
    "validate",
]


def __getattr__(name: str) -> object:
    """The numerical libraries load on first use, so that the command can start its compute processes before that."""
    if name not in __all__:
        raise AttributeError(f"module 'lssfit' has no attribute {name!r}")
    return getattr(import_module("lssfit.errors" if name.endswith("Error") else "lssfit.api"), name)
