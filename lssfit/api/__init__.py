"""The Python interface. `lssfit` exports all of it."""

from lssfit.api.analyses import compare, distribution, fit, search_components, search_families, simulate
from lssfit.api.model import Model

__all__ = ["Model", "compare", "distribution", "fit", "search_components", "search_families", "simulate"]
