"""One module for each kind of job. Importing a module registers it."""

import pkgutil
from importlib import import_module

from app.analyses.registry import ANALYSES

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["ANALYSES"]
