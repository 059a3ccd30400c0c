"""Families on whole numbers."""

import numpy as np

from lssfit.families.asymmetric import Hyperbolic
from lssfit.families.binomial import BetaBinomial, Binomial, Multinomial
from lssfit.families.catalogue.parameters import NAMES, REAL, SCALE, SHARE, extra_probability, family, shape, towards
from lssfit.families.counts import (
    BetaNegativeBinomial,
    DiscreteBurr,
    GeneralisedPoisson,
    Logarithmic,
    NegativeBinomial,
    Poisson,
    Zipf,
)
from lssfit.families.double import DoubleBinomial, DoublePoisson
from lssfit.families.family import Family, Parameter
from lssfit.families.inflation import Inflated, ZeroAdjusted
from lssfit.families.links import Link
from lssfit.families.mixed_poisson import Delaporte, Sichel
from lssfit.families.reparameterised import Reparameterised
from lssfit.numerics.arrays import Number

_ONE, _MINUS_HALF = np.float64(1), np.float64(-0.5)
_FAILURES = Link("", lambda mean: 1 / (1 + mean), lambda p: (1 - p) / p)


def _dispersion(simpler: str) -> Parameter:
    return shape(towards(1e-9, simpler), towards(1e9))


def _sichel_with_mean(mu: Number, sigma: Number, nu: Number) -> tuple[Number, ...]:
    return mu * np.exp(-Hyperbolic().log_mgf(1, nu, 1 / sigma)), sigma, nu


def _pig_by_bessel_argument(mu: Number, sigma: Number) -> tuple[Number, ...]:
    return mu, (np.sqrt(mu**2 + sigma**2) + mu) / sigma**2, _MINUS_HALF


_NB, _BNB = NegativeBinomial(), BetaNegativeBinomial()
_GEOM = Reparameterised(_NB, lambda mu: (mu, _ONE), lambda mu, _: (mu,))
_GEOMO = Reparameterised(_NB, lambda mu: ((1 - mu) / mu, _ONE), lambda mean, _: (1 / (1 + mean),), mu_link=_FAILURES)
_NBII = Reparameterised(_NB, lambda mu, sigma: (mu, sigma / mu), lambda mu, sigma: (mu, sigma * mu))
_NBF = Reparameterised(
    _NB, lambda mu, sigma, nu: (mu, sigma * np.exp((nu - 2) * np.log(mu))), lambda mu, sigma: (mu, sigma, 2.0)
)
_PIG = Reparameterised(Sichel(), lambda mu, sigma: (mu, sigma, _MINUS_HALF), lambda mu, sigma, _: (mu, sigma))
_PIG2 = Reparameterised(Sichel(), _pig_by_bessel_argument, lambda mu, s, _: (mu, np.sqrt(1 + 2 * mu * s) / s))
_SICHEL = Reparameterised(Sichel(), _sichel_with_mean, lambda *start: start)
_WARING = Reparameterised(_BNB, lambda mu, sigma: (mu, sigma, _ONE), lambda mu, sigma, _: (mu, sigma))
_YULE = Reparameterised(_BNB, lambda mu: (mu, mu, _ONE), lambda mu, _: (mu,), starts_like=_NB)
_ZIP2 = Reparameterised(Inflated(Poisson()), lambda mu, p: (mu / (1 - p), p), lambda mu, p: (mu * (1 - p), p))

_PLAIN = {
    own.name: own
    for own in (
        family("PO", "Poisson", Poisson(), SCALE),
        family("GEOM", "geometric with mean mu", _GEOM, SCALE),
        family("GEOMo", "geometric with P(0) = μ", _GEOMO, SHARE),
        family("NBI", "negative binomial with variance μ + σμ²", _NB, SCALE, _dispersion("PO")),
        family("NBII", "negative binomial with variance μ + σμ", _NBII, SCALE, _dispersion("PO")),
        family("NBF", "negative binomial with variance μ + σμ^ν", _NBF, SCALE, SCALE, REAL),
        family("PIG", "Poisson-inverse Gaussian with variance μ + σμ²", _PIG, SCALE, _dispersion("PO")),
        family("PIG2", "Poisson-inverse Gaussian with orthogonal parameters", _PIG2, SCALE, shape(towards(1e9, "PO"))),
        family("SI", "Sichel", Sichel(), SCALE, _dispersion("PO"), REAL),
        family("SICHEL", "Sichel with mean mu", _SICHEL, SCALE, _dispersion("PO"), REAL),
        family("GPO", "generalised Poisson", GeneralisedPoisson(), SCALE, _dispersion("PO")),
        family("DPO", "double Poisson; sigma below 1 is underdispersed", DoublePoisson(), SCALE, shape()),
        family("DEL", "Delaporte", Delaporte(), SCALE, _dispersion("PO"), extra_probability("NBI"), searches=2),
        family("BNB", "beta negative binomial", _BNB, SCALE, _dispersion("NBI"), shape(), searches=3),
        family("WARING", "Waring", _WARING, SCALE, _dispersion("GEOM")),
        family("YULE", "Yule with mean mu", _YULE, SCALE),
        family("DBURR12", "discrete Burr XII", DiscreteBurr(), SCALE, shape(), shape()),
        family("LG", "logarithmic", Logarithmic(), SHARE),
        family("ZIPF", "Zipf", Zipf(), SCALE),
        family("BI", "binomial", Binomial(), SHARE),
        family("BB", "beta-binomial", BetaBinomial(), SHARE, _dispersion("BI")),
        family("DBI", "double binomial; sigma below 1 is underdispersed", DoubleBinomial(), SHARE, shape()),
    )
}


def _with_zeros(prefix: str, name: str) -> Family:
    plain = _PLAIN[name]
    extra, adjusted = NAMES[len(plain.parameters)], prefix == "ZA"
    law = ZeroAdjusted(plain.law) if adjusted and plain.support.contains(0) else Inflated(plain.law)
    title = f"0 with probability {extra}, or else {name}" + " without its zeros" * isinstance(law, ZeroAdjusted)
    probability = extra_probability("" if isinstance(law, ZeroAdjusted) else name)
    searches = max(plain.searches, 1 if adjusted else 2)
    return family(
        prefix + name.replace("PO", "P"), title, law, *plain.parameters.values(), probability, searches=searches
    )


FAMILIES = (
    *_PLAIN.values(),
    *(_with_zeros("ZI", name) for name in ("PO", "NBI", "NBF", "PIG", "SICHEL", "BNB", "BI", "BB")),
    family("ZIP2", "ZIP with mean mu", _ZIP2, SCALE, extra_probability("PO")),
    *(_with_zeros("ZA", name) for name in ("PO", "NBI", "PIG", "SICHEL", "BNB", "LG", "ZIPF", "BI", "BB")),
    *(family(f"MN{k}", f"multinomial with {k} classes", Multinomial(k), *[shape()] * (k - 1)) for k in (3, 4, 5)),
)
