"""Points at which to test every family, and checks of a law against integrals and sums of its own density."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from lssfit.numerics.jets import Jet
from lssfit.numerics.special import normal_score

# Parameters, then any trials. A fit must be able to recover the first point.
_BY_NAMES = {
    "NO NO2 LO GU RG": [(3, 2)],
    "NOF": [(4, 0.5, 1.5)],
    "LQNO": [(6, 0.4)],
    "RGE": [(3, 2, 0.2), (-1, 0.5, 0.7)],
    "TF TF2": [(3, 2, 5), (-1, 0.1, 300)],
    "PE PE2": [(3, 2, 3), (-1, 0.5, 0.8)],
    "GT": [(3, 2, 1.8, 3), (0, 1, 9, 1.2)],
    "NET": [(3, 2, 1.5, 4)],
    "exGAUS": [(3, 1, 2), (0, 2, 0.01), (0, 0.02, 3)],
    "SN1": [(3, 2, 3), (0, 1, -60)],
    "SN2": [(3, 2, 1.6), (0, 1, 0.1)],
    "EGB2": [(3, 2, 0.5, 1), (0, 1, 300, 0.05)],
    "JSU JSUo": [(3, 2, 0.7, 1.5), (0, 1, -2, 0.8)],
    "SHASH": [(3, 2, 1.1, 0.6), (0, 1, 0.3, 4)],
    "SHASHo SHASHo2": [(3, 2, 0.5, 0.7), (0, 1, -2, 3)],
    "SEP SEP1 SEP2": [(3, 2, 4, 2.5), (0, 1, -6, 0.9), (0, 1, 0.5, 30), (0, 1, -3, 30)],
    "SEP3": [(3, 2, 1.5, 2.5), (0, 1, 0.2, 0.8)],
    "SEP4": [(3, 2, 2.2, 4), (0, 1, 9, 0.7)],
    "ST1 ST2": [(3, 2, 2, 5), (0, 1, -20, 3.5)],
    "ST3 ST3C SST": [(3, 2, 1.5, 5), (0, 1, 0.2, 200)],
    "ST4": [(3, 2, 3.5, 8)],
    "ST5": [(3, 2, 0.15, 0.3), (0, 1, -0.05, 0.02)],
    "EXP": [(3,)],
    "GA": [(4, 0.3), (0.01, 1.2)],
    "GAF": [(4, 0.6, 1.2)],
    "IG": [(2, 0.4), (300, 0.002)],
    "IGAMMA LOGNO LOGNO2": [(1.5, 0.4)],
    "WEI WEI2 WEI3": [(3, 2), (40, 0.6)],
    "GG": [(3, 0.4, 1.5), (3, 0.3, -1.5), (3, 0.3, 0), (3, 0.3, 0.002)],
    "GIG": [(3, 1, 0.5), (3, 4, -3), (3, 0.05, 20)],
    "GB2": [(3, 6, 0.6, 0.8)],
    "BCCG BCCGo": [(5, 0.2, 0.5), (5, 0.6, 1.5), (5, 0.4, -2.8), (5, 1.5, 0)],
    "BCT BCTo": [(5, 0.15, 0.7, 6), (5, 0.5, 1.5, 4), (5, 0.1, -3, 9)],
    "BCPE BCPEo": [(5, 0.2, 0.5, 1.7), (5, 0.5, 1.2, 0.9), (5, 0.3, -3, 6), (5, 0.1, 0.3, 40)],
    "PARETO PARETO1": [(4,)],
    "PARETO1o PARETO2o GP": [(2, 4)],
    "PARETO2": [(2, 0.25)],
    "ZAGA ZAIG": [(3, 0.4, 0.2)],
    "BE": [(0.3, 0.3), (0.8, 0.05)],
    "BEo": [(2, 5)],
    "LOGITNO SIMPLEX": [(0.3, 0.8), (0.8, 2.5), (0.5, 0.01)],
    "GB1": [(0.4, 0.6, 0.05, 3), (0.2, 0.4, 3, 0.7)],
    "BEINF": [(0.3, 0.3, 0.2, 0.1)],
    "BEINF0 BEINF1": [(0.3, 0.3, 0.2)],
    "BEZI BEOI": [(0.3, 8, 0.2)],
    "PO": [(3.5,), (400,)],
    "GEOM": [(3.5,)],
    "GEOMo LG": [(0.7,), (0.999,)],
    "NBI NBII PIG": [(3.5, 0.6), (60, 0.01), (900, 0.5)],
    "NBF": [(3.5, 0.6, 1.5)],
    "PIG2": [(3.5, 3)],
    "SI SICHEL": [(4, 2, -1), (30, 0.1, 3)],
    "GPO": [(3.5, 0.2), (200, 0.01)],
    "DPO": [(4, 2), (4, 0.3), (900, 700), (0.5, 90)],
    "DEL": [(9, 2, 0.4), (90, 0.3, 0.9)],
    "BNB": [(12, 0.15, 2), (200, 0.05, 0.02)],
    "WARING": [(3, 0.15)],
    "YULE": [(0.15,)],
    "DBURR12": [(6, 4, 1.8), (300, 9, 0.9)],
    "ZIPF": [(6,)],
    "BI": [(0.3, 14), (0.01, 3000)],
    "BB": [(0.3, 0.2, 14), (0.4, 5, 3000), (0.6, 0.001, 3000)],
    "DBI": [(0.3, 2, 14), (0.3, 0.3, 14), (0.4, 900, 3000)],
    "ZIP ZIP2 ZAP": [(3, 0.25)],
    "ZALG": [(0.7, 0.25)],
    "ZAZIPF": [(6, 0.25)],
    "ZINBI ZANBI ZIPIG ZAPIG": [(6, 0.4, 0.25), (0.02, 3, 0.6)],
    "ZINBF": [(6, 0.6, 1.5, 0.25)],
    "ZISICHEL ZASICHEL": [(20, 2, -1, 0.25)],
    "ZIBNB ZABNB": [(25, 0.15, 0.6, 0.25)],
    "ZIBI ZABI": [(0.3, 0.25, 14)],
    "ZIBB ZABB": [(0.4, 0.15, 0.25, 14)],
    "MN3": [(2, 0.5)],
    "MN4": [(2, 0.5, 1)],
    "MN5": [(2, 0.5, 1, 3)],
}
POINTS = {name: points for names, points in _BY_NAMES.items() for name in names.split()}


def corners(name, point):
    """Where the density may not be smooth."""
    return [point[0] + sign * point[1] * k for k in point[2:] for sign in (-1, 1)] if name == "NET" else point[:1]


def check_against_density(law, theta, corners=()):
    support, line = law.support, law.support.to_line
    quantiles = law.quantile(np.array([1e-9, 1e-4, 0.02, 0.3, 0.5, 0.7, 0.95, 1 - 1e-4]), *theta)

    def expectation(function, below=np.inf):
        points = np.array(support.atoms, dtype=float)
        if support.whole:
            points = np.arange(support.lower + 1, min(support.upper, 40 * quantiles[-1] + 2000))
        points = points[points <= below]
        total = (function(points) * np.exp(law.log_density(points, *theta))).sum() if points.size else 0
        if support.whole:
            return total

        def integrand(t):
            y = line.inverse(Jet.variable(t, 0))
            value = function(y.value) * np.exp(law.log_density(y.value, *theta)) * y.first[0]
            return np.where(np.isfinite(value) & ~support.has_mass(y.value), value, 0)

        cuts = line.apply(np.array([cut for cut in (*quantiles, *corners) if cut < below]))
        end = line.apply(below) if below < support.upper else np.inf
        cuts = np.array([-np.inf, *np.unique(cuts[np.isfinite(cuts) & (cuts < end - 1e-9)].round(12)), end])
        return total + integrate.tanhsinh(integrand, cuts[:-1], cuts[1:], minlevel=5).integral.sum()

    assert expectation(np.ones_like) == pytest.approx(1, abs=1e-8)
    for y in quantiles[[2, 5]]:
        lower, upper = np.exp(law.tails_anywhere(np.array([y]), *theta))[:, 0]
        assert (lower, lower + upper) == pytest.approx((expectation(np.ones_like, y), 1), rel=1e-7)
    mean = expectation(lambda y: y)
    assert_allclose(np.ravel(law.moments(*theta)), [mean, expectation(lambda y: (y - mean) ** 2)], 2e-6, 1e-8)


def check_inversion(law, theta, furthest=1e-11):
    p = np.array([furthest, 1e-6, 0.01, 0.31, 0.52, 0.91, 1 - 1e-6, 1 - furthest])
    y, wanted = law.quantile(p, *theta), stats.norm.ppf(p)
    # At a step, or where doubles are too coarse, p lies between the cdf of the quantile and that just below it.
    margin = 1 if law.support.whole else 4 * np.spacing(np.abs(y))
    above, below = (
        normal_score(*law.tails_anywhere(own, *theta)) for own in (y + margin * (not law.support.whole), y - margin)
    )
    assert (above > wanted - 1e-5).all() and (below < wanted + 1e-5).all()
