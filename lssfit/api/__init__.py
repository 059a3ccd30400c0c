"""The Python interface. `lssfit` exports all of it."""

from lssfit.api.analyses import distribution, fit, search_components, search_families, simulate
from lssfit.api.clinic import Reference, centile_charts, peak_bmd
from lssfit.api.model import Model
from lssfit.api.studies import compare, select, term_tests, validate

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
    "select",
    "simulate",
    "term_tests",
    "validate",
]
