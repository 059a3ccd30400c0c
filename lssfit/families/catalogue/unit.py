"""Families on the unit interval."""

from lssfit.families.catalogue.parameters import SCALE, SHARE, extra_probability, family, shape, towards
from lssfit.families.domains import UNIT
from lssfit.families.family import Parameter
from lssfit.families.inflation import Inflated
from lssfit.families.location_scale import LocationScale
from lssfit.families.reparameterised import Reparameterised
from lssfit.families.symmetric import Normal
from lssfit.families.unit import Beta, GeneralisedBeta, Simplex, beta_shapes

_BE = Reparameterised(Beta(), beta_shapes, lambda a, b: (a / (a + b), (1 + a + b) ** -0.5))
_BY_PRECISION = Reparameterised(
    Beta(), lambda mu, sigma: (sigma * mu, sigma * (1 - mu)), lambda a, b: (a / (a + b), a + b)
)
_BEINF, _BEINF0, _BEINF1 = (Inflated(_BE, points, as_odds=True) for points in ((0, 1), (0,), (1,)))
_BEZI, _BEOI = (Inflated(_BY_PRECISION, (point,)) for point in (0, 1))


def _odds(simpler: str) -> Parameter:
    return shape(towards(1e-9, simpler))


FAMILIES = (
    family("BE", "beta with variance σ²μ(1 − μ)", _BE, SHARE, SHARE),
    family("BEo", "beta with shapes mu and sigma", Beta(), SCALE, SCALE),
    family("LOGITNO", "logit-normal with median mu", LocationScale(Normal(), UNIT), SHARE, SCALE),
    family("SIMPLEX", "simplex with mean mu", Simplex(), SHARE, SCALE),
    family("GB1", "generalised beta of the first kind", GeneralisedBeta(), SHARE, SHARE, shape(), shape(), searches=3),
    family("BEINF", "BE, or 0 and 1 with odds nu and tau", _BEINF, SHARE, SHARE, _odds("BEINF1"), _odds("BEINF0")),
    family("BEINF0", "BE, or 0 with odds nu", _BEINF0, SHARE, SHARE, _odds("BE")),
    family("BEINF1", "BE, or 1 with odds nu", _BEINF1, SHARE, SHARE, _odds("BE")),
    family("BEZI", "beta with precision sigma, or 0 with probability nu", _BEZI, SHARE, SCALE, extra_probability("BE")),
    family("BEOI", "beta with precision sigma, or 1 with probability nu", _BEOI, SHARE, SCALE, extra_probability("BE")),
)
