"""One module for each kind of job. Importing a module here registers it."""

from app.analyses import centile_charts, comparisons, component_searches, family_searches, fits, peak_bmd, simulations
from app.analyses.registry import ANALYSES

__all__ = [
    "ANALYSES",
    "centile_charts",
    "comparisons",
    "component_searches",
    "family_searches",
    "fits",
    "peak_bmd",
    "simulations",
]
