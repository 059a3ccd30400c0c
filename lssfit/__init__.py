"""Distributional regression: location, scale and shape each depend on covariates."""

from lssfit.api import Model, fit
from lssfit.errors import DataError, FitError, LssfitError, SpecError
from lssfit.version import VERSION

__version__ = VERSION

__all__ = ["DataError", "FitError", "LssfitError", "Model", "SpecError", "__version__", "fit"]
