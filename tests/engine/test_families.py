"""One suite over every registered family, against integrals and sums of its own density and against mpmath."""

import itertools

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import lssfit
from lssfit.families import FAMILIES
from lssfit.families.links import LINKS
from lssfit.numerics.jets import Jet
from lssfit.numerics.special import normal_score

pytestmark = pytest.mark.usefixtures("quiet_floats")

BOX_COX = {
    "BCCG": [(5, 0.2, 0.5), (5, 0.6, 1.5), (5, 0.4, -2.8), (5, 1.5, 0)],
    "BCT": [(5, 0.15, 0.7, 6), (5, 0.5, 1.5, 4), (5, 0.1, -3, 9)],
    "BCPE": [(5, 0.2, 0.5, 1.7), (5, 0.5, 1.2, 0.9), (5, 0.3, -3, 6), (5, 0.1, 0.3, 40)],
}
POINTS = {
    "NO": [(3, 2)],
    "TF": [(3, 2, 5), (-1, 0.1, 300)],
    "LOGNO": [(1, 0.5)],
    "GA": [(4, 0.3), (0.01, 1.2)],
    "IG": [(2, 0.4), (300, 0.002)],
    "BE": [(0.3, 0.3), (0.8, 0.05)],
    "PO": [(3.5,), (400,)],
    "NBI": [(3.5, 0.6), (60, 0.01)],
    **BOX_COX,
    **{f"{name}o": points[:1] for name, points in BOX_COX.items()},
}
CASES = [pytest.param(FAMILIES[name], point, id=f"{name}{point}") for name in FAMILIES for point in POINTS[name]]


def arrays(point):
    return [np.array([float(value)]) for value in point]


def expectation(family, point, function, below=np.inf):
    theta = arrays(point)
    if family.support.whole:
        y = np.arange(min(5000, below + 1), dtype=float)
        return (function(y) * np.exp(family.log_density(y, *theta))).sum()

    def integrand(t):
        y = family.support.to_line.inverse(Jet.variable(t, 0))
        value = function(y.value) * np.exp(family.log_density(y.value, *theta)) * y.first[0]
        return np.where(np.isfinite(value), value, 0)

    line = family.support.to_line.apply
    cuts = [*line(family.quantile(np.array([1e-4, 0.05, 0.5, 0.95, 1 - 1e-4]), *theta)), line(point[0])]
    end = line(below) if np.isfinite(below) else np.inf
    cuts = np.array([-np.inf, *sorted(cut for cut in cuts if cut < end), end])
    return integrate.tanhsinh(integrand, cuts[:-1], cuts[1:], minlevel=5).integral.sum()


@pytest.mark.parametrize(("family", "point"), CASES)
def test_density_agrees_with_cdf_and_moments(family, point):
    theta = arrays(point)
    assert expectation(family, point, np.ones_like) == pytest.approx(1, abs=1e-9)
    for y in family.quantile(np.array([0.02, 0.7]), *theta):
        lower, upper = np.exp(family.log_tails(np.array([y]), *theta))[:, 0]
        assert lower == pytest.approx(expectation(family, point, np.ones_like, y), rel=1e-8)
        assert lower + upper == pytest.approx(1)
    mean = expectation(family, point, lambda y: y)
    assert_allclose(
        np.ravel(family.moments(*theta)), [mean, expectation(family, point, lambda y: (y - mean) ** 2)], 1e-6
    )


@pytest.mark.parametrize(("family", "point"), CASES)
def test_quantile_inverts_cdf(family, point):
    theta, p = arrays(point), np.array([1e-12, 1e-6, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6, 1 - 1e-12])
    y = family.quantile(p, *theta)
    score = normal_score(*family.tails_anywhere(y, *theta))
    if family.support.whole:
        assert (score >= stats.norm.ppf(p)).all()
        assert (normal_score(*family.tails_anywhere(y - 1, *theta)) < stats.norm.ppf(p)).all()
    else:
        assert_allclose(score, stats.norm.ppf(p), atol=1e-6)


@pytest.mark.parametrize("cusp_width", [0, 0.1])
@pytest.mark.parametrize(("family", "point"), CASES)
def test_derivatives_match_finite_differences(family, point, cusp_width):
    family = family.rounded(cusp_width)
    parameters = list(family.parameters.values())
    y = family.quantile(np.array([0.03, 0.35, 0.9]), *arrays(point))
    etas = np.array([parameter.link.apply(float(value)) for parameter, value in zip(parameters, point, strict=True)])

    def expand(etas):
        theta = [
            p.at(Jet.variable(np.full(3, eta), k)) for k, (p, eta) in enumerate(zip(parameters, etas, strict=True))
        ]
        return family.log_density(y, *theta)

    jet, steps = expand(etas), 1e-5 * np.eye(etas.size)
    assert_allclose(jet.value, family.log_density(y, *arrays(point)), atol=1e-11)
    for i, j in itertools.combinations_with_replacement(range(etas.size), 2):
        above, below = expand(etas + steps[j]), expand(etas - steps[j])
        assert_allclose(jet.first[j], (above.value - below.value) / 2e-5, rtol=1e-5, atol=1e-6)
        assert_allclose(jet.second[i, j], (above.first[i] - below.first[i]) / 2e-5, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_fit_recovers_simulated_parameters(name, rng):
    family, point = FAMILIES[name], POINTS[name][0]
    frame = pd.DataFrame({"y": family.quantile(rng.uniform(size=4000), *arrays(point))})
    summary = lssfit.fit(frame, family=name, formulas={"mu": "y ~ 1"}).summary
    assert summary.warnings == []
    for (key, parameter), value in zip(family.parameters.items(), point, strict=True):
        (intercept,) = summary.coefficients[key]
        assert abs(intercept.estimate - parameter.link.apply(value)) < 3.5 * intercept.std_error


@pytest.mark.parametrize(
    ("name", "point", "reference"),
    [
        ("NO", (3, 2), stats.norm(3, 2)),
        ("TF", (3, 2, 5), stats.t(5, 3, 2)),
        ("LOGNO", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
        ("GA", (4, 0.5), stats.gamma(4, scale=1)),
        ("IG", (2, 0.5), stats.invgauss(0.5, scale=4)),
        ("BE", (0.25, 1 / 3), stats.beta(2, 6)),
        ("PO", (3.5,), stats.poisson(3.5)),
        ("NBI", (3, 0.5), stats.nbinom(2, 0.4)),
        ("BCCG", (5, 0.5, 1), stats.truncnorm(-2, np.inf, 5, 2.5)),
        ("BCT", (5, 1e-4, 1, 30), stats.t(30, 5, 5e-4)),
        ("BCPE", (5, 0.01, 1, 1), stats.laplace(5, 0.05 / 2**0.5)),
    ],
)
def test_parameterisations(name, point, reference):
    p = np.array([0.1, 0.5, 0.99])
    assert_allclose(FAMILIES[name].quantile(p, *arrays(point)), reference.ppf(p), rtol=1e-9)


def exact_inverse_gaussian_upper(y, mu, sigma):
    root = sigma * mpmath.sqrt(y)
    return mpmath.ncdf((1 - y / mu) / root) - mpmath.exp(2 / (sigma**2 * mu)) * mpmath.ncdf(-(y / mu + 1) / root)


def exact_t_upper(z, df):
    return mpmath.betainc(df / 2, 0.5, 0, df / (df + z**2), regularized=True) / 2


@pytest.mark.parametrize(
    ("name", "point", "y", "side", "exact"),
    [
        ("TF", (0, 1, 400), 90, 1, lambda y, mu, sigma, nu: exact_t_upper(y, nu)),
        ("TF", (0, 1, 30), -1e40, 0, lambda y, mu, sigma, nu: exact_t_upper(y, nu)),
        ("GA", (1, 0.05), 9, 1, lambda y, mu, s: mpmath.gammainc(s**-2, y / s**2, regularized=True)),
        ("GA", (1, 0.05), 0.01, 0, lambda y, mu, s: mpmath.gammainc(s**-2, 0, y / s**2, regularized=True)),
        ("IG", (2, 0.3), 900, 1, exact_inverse_gaussian_upper),
        ("IG", (2, 0.3), 1e8, 1, exact_inverse_gaussian_upper),
        ("BE", (0.5, 0.03), 0.02, 0, lambda y, m, s: mpmath.betainc((s**-2 - 1) / 2, (s**-2 - 1) / 2, 0, y, True)),
        ("PO", (3,), 400, 1, lambda y, mu: mpmath.gammainc(y + 1, 0, mu, regularized=True)),
        ("PO", (2000,), 3, 0, lambda y, mu: mpmath.gammainc(y + 1, mu, regularized=True)),
        ("NBI", (3, 0.5), 5000, 1, lambda y, m, s: mpmath.betainc(y + 1, 1 / s, 0, s * m / (1 + s * m), True)),
        ("BCCG", (1, 0.5, 1), 1e-20, 0, lambda y, m, s, n: (mpmath.ncdf(2 * y - 2) - mpmath.ncdf(-2)) / mpmath.ncdf(2)),
        ("BCCG", (1, 0.5, -1), 1e20, 1, lambda y, m, s, n: (mpmath.ncdf(2 / y - 2) - mpmath.ncdf(-2)) / mpmath.ncdf(2)),
        ("BCPE", (1, 0.001, 1, 1), 3, 1, lambda y, m, s, n, t: mpmath.exp(-mpmath.sqrt(2) * (y - 1) / s) / 2),
    ],
)
def test_far_tails(name, point, y, side, exact):
    with mpmath.workdps(80):
        wanted = float(mpmath.log(exact(mpmath.mpf(y), *map(mpmath.mpf, point))))
    assert FAMILIES[name].log_tails(np.array([float(y)]), *arrays(point))[side][0] == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "point", "exists"),
    [
        ("TF", (0, 1, 0.9), [False, False]),
        ("TF", (0, 1, 1.5), [True, False]),
        ("BCT", (5, 0.2, 0.3, 5), [True, False]),
        ("BCT", (5, 0.2, 0, 5), [False, False]),
        ("BCCG", (5, 0.5, -1.5), [True, False]),
        ("BCCG", (5, 0.5, -0.8), [False, False]),
        ("BCCG", (5, 0.1, -0.5), [True, True]),  # The divergence has a probability near 1e-89.
    ],
)
def test_moments_that_do_not_exist(name, point, exists):
    assert np.isfinite(np.ravel(FAMILIES[name].moments(*arrays(point)))).tolist() == exists


def test_box_cox_moments_hold_as_sigma_runs_off():
    # With nu = 1 and mu × sigma = 1, the limit is the half normal.
    moments = FAMILIES["BCCG"].moments(*arrays((1e-13, 1e13, 1)))
    assert_allclose(np.ravel(moments), stats.halfnorm.stats(), rtol=1e-6)


def test_densities_hold_at_their_limits():
    y, one = np.array([0.0, 1, 7]), np.ones(1)
    assert_allclose(FAMILIES["NBI"].log_density(y, 3 * one, 1e-13 * one), stats.poisson.logpmf(y, 3), atol=1e-10)
    assert_allclose(FAMILIES["TF"].log_density(y, 0 * one, one, 1e13 * one), stats.norm.logpdf(y), atol=1e-9)


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_links_invert(link):
    values = np.array([0.01, 0.4, 0.97])
    assert_allclose(link.inverse(Jet.variable(link.apply(values), 0)).value, values)
