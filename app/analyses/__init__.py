"""One module for each kind of job. Importing a module here registers it."""

from app.analyses import comparisons, component_searches, family_searches, fits, simulations
from app.analyses.registry import ANALYSES

__all__ = ["ANALYSES", "comparisons", "component_searches", "family_searches", "fits", "simulations"]
