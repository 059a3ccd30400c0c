"""The Python interface. `lssfit` exports all of it."""

from lssfit.api.analyses import compare, distribution, fit, search_components, search_families, simulate
from lssfit.api.clinic import Reference, centile_charts, peak_bmd
from lssfit.api.model import Model

__all__ = [
    "Model",
    "Reference",
    "centile_charts",
    "compare",
    "distribution",
    "fit",
    "peak_bmd",
    "search_components",
    "search_families",
    "simulate",
]
