"""The registry of families."""

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.families.catalogue import counts, positive, real, unit
from lssfit.families.family import Family

FAMILIES: dict[str, Family] = {own.name: own for group in (real, positive, unit, counts) for own in group.FAMILIES}


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        raise SpecError("unknown_family", f"There is no family {quoted(name)}. {suggestion(name, FAMILIES)}")
    return FAMILIES[name]
