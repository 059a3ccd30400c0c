"""The registry of families, under the names and parameterisations of R's gamlss.dist."""

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.families.base import Family, Limit, Parameter
from lssfit.families.box_cox import BoxCox
from lssfit.families.counts import NegativeBinomial, Poisson
from lssfit.families.domains import POSITIVE, REALS, UNIT
from lssfit.families.links import IDENTITY, LOG, LOGIT
from lssfit.families.location_scale import LocationScale, LogNormal
from lssfit.families.positive import Gamma, InverseGaussian
from lssfit.families.standard import Normal, PowerExponential, Student
from lssfit.families.unit import Beta

_REAL = Parameter(REALS, IDENTITY)
_POSITIVE = Parameter(POSITIVE, LOG)
_PROPORTION = Parameter(UNIT, LOGIT)


def _shape(reached: float, simpler: str) -> Parameter:
    return Parameter(POSITIVE, LOG, Limit(reached, reached > 1, f"{simpler}, which is simpler and fits as well"))


def _box_cox(suffix: str, mu: Parameter) -> list[Family]:
    half = Limit(100, True, "a power of a half distribution, in which mu is not the median; consider GA", sharp=True)
    uniform = Limit(
        1e3, True, "a power of a uniform distribution, with no tails; consider fixing tau", sharp=True, rival_from=3
    )
    shared = {"mu": mu, "sigma": Parameter(POSITIVE, LOG, half), "nu": _REAL}
    return [
        BoxCox(f"BCCG{suffix}", shared, Normal()),
        BoxCox(f"BCT{suffix}", {**shared, "tau": _shape(1e4, f"BCCG{suffix}")}, Student()),
        BoxCox(f"BCPE{suffix}", {**shared, "tau": Parameter(POSITIVE, LOG, uniform)}, PowerExponential()),
    ]


FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        LocationScale("NO", {"mu": _REAL, "sigma": _POSITIVE}, Normal()),
        LocationScale("TF", {"mu": _REAL, "sigma": _POSITIVE, "nu": _shape(1e4, "NO")}, Student()),
        LogNormal("LOGNO", {"mu": _REAL, "sigma": _POSITIVE}),
        Gamma("GA", {"mu": _POSITIVE, "sigma": _POSITIVE}),
        InverseGaussian("IG", {"mu": _POSITIVE, "sigma": _POSITIVE}),
        *_box_cox("", Parameter(POSITIVE, IDENTITY)),
        *_box_cox("o", _POSITIVE),
        Beta("BE", {"mu": _PROPORTION, "sigma": _PROPORTION}),
        Poisson("PO", {"mu": _POSITIVE}),
        NegativeBinomial("NBI", {"mu": _POSITIVE, "sigma": _shape(1e-9, "PO")}),
    )
}


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        raise SpecError("unknown_family", f"There is no family {quoted(name)}. {suggestion(name, FAMILIES)}")
    return FAMILIES[name]
