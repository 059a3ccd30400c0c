"""One module for each kind of job. Importing a module here registers it."""

from app.analyses import comparisons, family_searches, fits
from app.analyses.registry import ANALYSES

__all__ = ["ANALYSES", "comparisons", "family_searches", "fits"]
