"""One suite over every registered family, against integrals and sums of its own density and against mpmath."""

import itertools

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lssfit
from lssfit.families import FAMILIES
from lssfit.families.links import LINKS
from lssfit.numerics.jets import Jet
from tests.engine.laws import POINTS, check_against_density, check_inversion, corners

pytestmark = pytest.mark.usefixtures("quiet_floats")

CASES = [pytest.param(FAMILIES[name], point, id=f"{name}{point}") for name in FAMILIES for point in POINTS[name]]


def arrays(point):
    return [np.array([float(value)]) for value in point]


@pytest.mark.parametrize(("family", "point"), CASES)
def test_density_agrees_with_cdf_and_moments(family, point):
    check_against_density(family.law, arrays(point), corners=corners(family.name, point))


@pytest.mark.parametrize(("family", "point"), CASES)
def test_quantile_inverts_cdf(family, point):
    check_inversion(family.law, arrays(point))


@pytest.mark.parametrize("name", FAMILIES)
def test_rows_are_answered_as_they_would_be_alone(name):
    law, p = FAMILIES[name].law, np.array([[0.1, 0.6, 0.97]])
    theta = np.array([POINTS[name][0], POINTS[name][-1], POINTS[name][0]], dtype=float).T[:, :, None]

    def answers(own):
        y = law.quantile(p, *own)
        return np.hstack([y, law.log_density(y, *own), *law.tails_anywhere(y, *own), *law.moments(*own)])

    assert_allclose(answers(theta), np.vstack([answers(theta[:, [row]]) for row in range(3)]), rtol=1e-12)


@pytest.mark.parametrize(("family", "point"), CASES)
def test_derivatives_match_finite_differences(family, point):
    parameters = list(family.parameters.values())
    y, known = family.law.quantile(np.array([0.03, 0.35, 0.9]), *arrays(point)), arrays(point[len(parameters) :])
    etas = np.array([own.link.apply(float(value)) for own, value in zip(parameters, point, strict=False)])
    free = [k for k, own in enumerate(parameters) if own.estimated]

    def expand(law, etas):
        theta = [
            own.at(Jet.variable(np.full(3, etas[k]), k) if k in free else etas[k]) for k, own in enumerate(parameters)
        ]
        return law.log_density(y, *theta, *known)

    for law in {family.law, family.law.rounded(0.1)}:
        jet, steps = expand(law, etas), 1e-5 * np.eye(etas.size)
        assert_allclose(jet.value, law.log_density(y, *arrays(point)), atol=1e-10)
        for i, j in itertools.combinations_with_replacement(free, 2):
            above, below = expand(law, etas + steps[j]), expand(law, etas - steps[j])
            assert_allclose(jet.first[j], (above.value - below.value) / 2e-5, rtol=1e-5, atol=2e-6)
            bend = (above.first[i] - below.first[i]) / 2e-5
            assert_allclose(jet.second.get((i, j), 0), bend, rtol=1e-4, atol=2e-5)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_fit_recovers_simulated_parameters(name):
    family, point = FAMILIES[name], POINTS[name][0]
    values = dict(zip(family.parameters, point, strict=False))
    trials = point[-1] if family.law.has_trials else None
    frame = pd.DataFrame({"y": lssfit.distribution(name, trials=trials, **values).sample(4000, seed=1), "n": trials})
    fixed = {key: values[key] for key, own in family.parameters.items() if not own.estimated}
    # Without a covariate these cannot be told from sigma, or have two values that give the same law.
    fixed |= {"nu": values["nu"]} if name in ("NOF", "GAF", "NBF", "ZINBF", "BNB", "ZIBNB", "ZABNB") else {}
    summary = lssfit.fit(frame, family=name, formulas={"mu": "y ~ 1"}, fixed=fixed, trials=trials and "n").summary
    true_deviance = -2 * family.law.log_density(frame.y.to_numpy(), *arrays(point)).sum()
    assert summary.warnings == [] and 0 <= true_deviance - summary.deviance < 20
    for key in values.keys() - fixed.keys():
        (intercept,) = summary.coefficients[key]
        assert (
            abs(intercept.estimate - family.parameters[key].link.apply(float(values[key]))) < 3.7 * intercept.std_error
        )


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
        ("LO", (3, 2), stats.logistic(3, 2)),
        ("GU", (3, 2), stats.gumbel_l(3, 2)),
        ("RG", (3, 2), stats.gumbel_r(3, 2)),
        ("RGE", (3, 2, 0.25), stats.weibull_min(4, -5, 8)),
        ("PE2", (3, 2, 1.4), stats.gennorm(1.4, 3, 2)),
        ("SN1", (3, 2, -4), stats.skewnorm(-4, 3, 2)),
        ("exGAUS", (3, 2, 5), stats.exponnorm(2.5, 3, 2)),
        ("JSUo", (3, 2, 0.5, 1.5), stats.johnsonsu(0.5, 1.5, 3, 2)),
        ("ST5", (3, 2, 3 / 20**0.5, 0.4), stats.jf_skew_t(4, 1, 3, 2)),
        ("EGB2", (3, 2, 4, 1), stats.genlogistic(4, 3, 2)),
        ("WEI", (3, 2), stats.weibull_min(2, scale=3)),
        ("WEI2", (4, 2), stats.weibull_min(2, scale=0.5)),
        ("IGAMMA", (2, 0.5), stats.invgamma(4, scale=10)),
        ("GG", (3, 0.25, 2), stats.gengamma(4, 2, scale=1.5)),
        ("GB2", (3, 2, 1, 4), stats.burr12(2, 4, scale=3)),
        ("PARETO", (3,), stats.pareto(3)),
        ("PARETO2", (2, 0.25), stats.lomax(4, scale=2)),
        ("BEo", (2, 5), stats.beta(2, 5)),
        ("GEOMo", (0.2,), stats.geom(0.2, -1)),
        ("LG", (0.9,), stats.logser(0.9)),
        ("ZIPF", (1.5,), stats.zipf(2.5)),
        ("YULE", (0.5,), stats.yulesimon(3, -1)),
        ("BNB", (4, 0.25, 0.5), stats.betanbinom(2, 5, 8)),
        ("BI", (0.3, 20), stats.binom(20, 0.3)),
        ("BB", (0.25, 0.125, 20), stats.betabinom(20, 2, 6)),
    ],
)
def test_parameterisations(name, point, reference):
    p = np.array([0.1, 0.5, 0.99])
    assert_allclose(FAMILIES[name].law.quantile(p, *arrays(point)), reference.ppf(p), rtol=1e-9)


def exact_inverse_gaussian_upper(y, mu, sigma):
    root = sigma * mpmath.sqrt(y)
    return mpmath.ncdf((1 - y / mu) / root) - mpmath.exp(2 / (sigma**2 * mu)) * mpmath.ncdf(-(y / mu + 1) / root)


def exact_t_upper(z, df):
    return mpmath.betainc(df / 2, 0.5, 0, df / (df + z**2), regularized=True) / 2


def exact_skew_normal_lower(y, mu, sigma, nu):
    return mpmath.quad(lambda z: 2 * mpmath.npdf(z) * mpmath.ncdf(nu * z), [y - 2**-k for k in range(12)] + [y])


def exact_poisson_inverse_gaussian_upper(y, mu, sigma):
    alpha = mpmath.sqrt(1 + 2 * sigma * mu) / sigma
    masses = [
        (mu / alpha / sigma) ** k * mpmath.besselk(k - 0.5, alpha) / mpmath.factorial(k)
        for k in mpmath.arange(y + 1, y + 50)
    ]
    return mpmath.sqrt(2 * alpha / mpmath.pi) * mpmath.exp(1 / sigma) * sum(masses)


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
        ("RG", (0, 1), 800, 1, lambda y, m, s: -mpmath.expm1(-mpmath.exp(-y))),
        ("SN1", (0, 1, 5), -12, 0, exact_skew_normal_lower),
        ("EGB2", (0, 1, 0.5, 3), -3000, 0, lambda y, m, s, a, b: mpmath.betainc(a, b, 0, mpmath.exp(y), True)),
        (
            "exGAUS",
            (0, 1, 2),
            -50,
            0,
            lambda y, m, s, n: mpmath.ncdf(y) - mpmath.exp(0.125 - y / 2) * mpmath.ncdf(y - 0.5),
        ),
        ("GG", (1, 1, 0.002), 1e9, 1, lambda y, m, s, n: mpmath.gammainc(n**-2, y**n / n**2, regularized=True)),
        ("PIG", (1, 0.2), 600, 1, exact_poisson_inverse_gaussian_upper),
        ("ZIPF", (0.5,), 1e15, 1, lambda y, mu: mpmath.zeta(mu + 1, y + 1) / mpmath.zeta(mu + 1)),
        ("YULE", (2,), 1e12, 1, lambda y, mu: (y + 1) * mpmath.beta(y + 1, 2 + 1 / mu)),
    ],
)
def test_far_tails(name, point, y, side, exact):
    with mpmath.workdps(80):
        wanted = float(mpmath.log(exact(mpmath.mpf(y), *map(mpmath.mpf, point))))
    assert FAMILIES[name].law.log_tails(np.array([float(y)]), *arrays(point))[side][0] == pytest.approx(
        wanted, rel=1e-9
    )


@pytest.mark.parametrize(
    ("name", "point", "exists"),
    [
        ("TF", (0, 1, 0.9), [False, False]),
        ("TF", (0, 1, 1.5), [True, False]),
        ("ST2", (0, 1, 2, 1.5), [True, False]),
        ("ST5", (0, 1, 3, 1), [False, False]),
        ("GB2", (1, 2, 1, 0.75), [True, False]),
        ("ZABNB", (3, 1.5, 1, 0.2), [True, False]),
        ("DBURR12", (3, 1, 0.9), [False, False]),
        ("BCT", (5, 0.2, 0.3, 5), [True, False]),
        ("BCT", (5, 0.2, 0, 5), [False, False]),
        ("BCCG", (5, 0.5, -1.5), [True, False]),
        ("BCCG", (5, 0.5, -0.8), [False, False]),
        ("BCCG", (5, 0.1, -0.5), [True, True]),  # The divergence has a probability near 1e-89.
    ],
)
def test_moments_that_do_not_exist(name, point, exists):
    assert np.isfinite(np.ravel(FAMILIES[name].law.moments(*arrays(point)))).tolist() == exists


def test_box_cox_moments_hold_as_sigma_runs_off():
    # With nu = 1 and mu × sigma = 1, the limit is the half normal.
    moments = FAMILIES["BCCG"].law.moments(*arrays((1e-13, 1e13, 1)))
    assert_allclose(np.ravel(moments), stats.halfnorm.stats(), rtol=1e-6)


def test_densities_hold_at_their_limits():
    y, one = np.array([0.0, 1, 7]), np.ones(1)
    assert_allclose(FAMILIES["NBI"].law.log_density(y, 3 * one, 1e-13 * one), stats.poisson.logpmf(y, 3), atol=1e-10)
    assert_allclose(FAMILIES["TF"].law.log_density(y, 0 * one, one, 1e13 * one), stats.norm.logpdf(y), atol=1e-9)


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_links_invert(link):
    values = np.array([0.01, 0.4, 0.97]) + 2 * (link.name == "logshiftto2")
    assert_allclose(link.inverse(Jet.variable(link.apply(values), 0)).value, values)
