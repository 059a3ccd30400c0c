"""The kinds of parameter that families share, and the way to declare a family."""

from dataclasses import replace

from lssfit.families.domains import ABOVE_2, POSITIVE, REALS, UNIT
from lssfit.families.family import Family, Limit, Parameter
from lssfit.families.law import Law
from lssfit.families.links import IDENTITY, LOG, LOG_ABOVE_2, LOGIT

NAMES = ("mu", "sigma", "nu", "tau")

REAL = Parameter(REALS, IDENTITY)
SCALE = Parameter(POSITIVE, LOG)
LEVEL = Parameter(POSITIVE, IDENTITY)
SHARE = Parameter(UNIT, LOGIT)


def family(name: str, title: str, law: Law, *parameters: Parameter, searches: int = 1) -> Family:
    return Family(name, title, law, dict(zip(NAMES, parameters, strict=False)), searches)


def alias(name: str, original: Family) -> Family:
    return replace(original, name=name, same_as=original.name)


def towards(reached: float, simpler: str = "") -> Limit:
    return Limit(reached, reached > 1, simpler and f"{simpler}, which is simpler and fits as well")


def edge(reached: float, meaning: str, rival_from: float | None = None) -> Limit:
    return Limit(reached, reached > 1, meaning, sharp=True, rival_from=rival_from)


def shape(*limits: Limit) -> Parameter:
    """A positive number without units. An end that is not named may be run to as well."""
    unnamed = [own for own in (towards(1e-7), towards(1e7)) if own.upward not in [limit.upward for limit in limits]]
    return Parameter(POSITIVE, LOG, (*limits, *unnamed))


def degrees_above_2(simpler: str) -> Parameter:
    infinite_variance = Limit(2 + 1e-5, False, "a t distribution with no variance, which it cannot express")
    return Parameter(ABOVE_2, LOG_ABOVE_2, (towards(1e4, simpler), infinite_variance))


def extra_probability(simpler: str) -> Parameter:
    return Parameter(UNIT, LOGIT, (towards(1e-9, simpler),))
