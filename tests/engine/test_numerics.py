import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

from lssfit.numerics.blocks import Banded, Dense, add_cross
from lssfit.numerics.curvature import Curvature
from lssfit.numerics.jets import Jet
from lssfit.numerics.roots import increasing_root
from lssfit.numerics.special import exprel, log_gamma, log_gamma_half_step, logistic, normal_cdf, stirling_error
from lssfit.numerics.splines import cubic_b_splines

pytestmark = pytest.mark.usefixtures("quiet_floats")


def exact_stirling_error(x):
    return mpmath.loggamma(x) - ((x - 0.5) * mpmath.log(x) - x + mpmath.log(2 * mpmath.pi) / 2)


@pytest.mark.parametrize(
    ("ours", "exact", "points"),
    [
        (stirling_error, exact_stirling_error, [1e-6, 0.3, 1, 7.9, 50, 1e4]),
        (log_gamma_half_step, lambda x: mpmath.log(mpmath.rf(x, 0.5) / mpmath.sqrt(x)), [1e-6, 0.3, 1, 7.9, 50, 1e4]),
        (log_gamma, mpmath.loggamma, [1e-3, 0.5, 3, 200]),
        (exprel, lambda x: mpmath.expm1(x) / x, [-30, -0.11, -0.09, 1e-9, 0.09, 0.11, 5]),
        (logistic, lambda x: 1 / (1 + mpmath.exp(-x)), [-20, 0.3, 20]),
        (normal_cdf, mpmath.ncdf, [-5, 0.3, 2]),
        (np.arctan, mpmath.atan, [-3, 0.2]),
        (lambda x: np.sqrt(2 / x) - np.log1p(x * x) * np.expm1(-x), None, [0.2, 4]),
    ],
)
def test_functions_and_their_derivatives(ours, exact, points):
    exact = exact or (lambda x: mpmath.sqrt(2 / x) - mpmath.log1p(x * x) * mpmath.expm1(-x))
    jet = ours(Jet.variable(np.array(points, dtype=float), 0))
    with mpmath.workdps(60):
        wanted = np.array([[float(d) for d in mpmath.diffs(exact, mpmath.mpf(x), 2)] for x in points]).T
    assert_allclose([jet.value, jet.first[0], jet.second[0, 0]], wanted, rtol=1e-11, atol=1e-14)


def as_matrix(block):
    if isinstance(block, Dense):
        return block.columns.T
    matrix = np.zeros((block.first.size, block.size))
    np.put_along_axis(matrix, block.first[:, None] + np.arange(block.values.shape[1]), block.values, axis=1)
    return matrix


def test_structured_products_match_dense_ones(rng):
    rows, start = 1300, 7
    weights = rng.normal(size=rows - start)
    blocks = [
        cubic_b_splines(rng.uniform(size=rows), 0.0, 9.0, 0.0, 9),
        Banded(rng.integers(0, 5, rows, dtype=np.int32), np.ones((rows, 1)), 5),
        *(Dense(rng.normal(size=(width, rows))) for width in (1, 6, 50)),
    ]
    for a in blocks:
        left, coefficients = as_matrix(a)[start:], rng.normal(size=a.size)
        product, projection = np.zeros(rows - start), np.zeros(a.size)
        a.multiply(coefficients, start, product)
        a.project(weights, start, projection)
        assert_allclose(product, left @ coefficients, atol=1e-11)
        assert_allclose(projection, weights @ left, atol=1e-11)
        for b in blocks if isinstance(a, Banded) else blocks[2:]:
            out = np.zeros((a.size + 2, b.size + 3))
            add_cross(a, b, weights, start, out, 2, 3)
            assert_allclose(out, np.pad(left.T * weights @ as_matrix(b)[start:], [(2, 0), (3, 0)]), atol=1e-10)


def test_b_splines_match_scipy_and_continue_as_lines():
    x = np.array([-2, 0, 0.4, 3, 4.7, 5, 8])
    reference, inside = BSpline(np.arange(-3.0, 9), np.eye(8), 3), np.clip(x, 0, 5)
    wanted = reference(inside) + (x - inside)[:, None] * reference(inside, nu=1)
    assert_allclose(as_matrix(cubic_b_splines(x, 0.0, 1.0, 0.0, 5)), wanted, atol=1e-14)


def test_eliminating_groups_matches_the_dense_system(rng):
    size, effects, groups = 4, 2, 6
    border, own = rng.normal(size=(effects, groups, size)), rng.normal(size=(effects, effects, groups))
    own = own + own.transpose(1, 0, 2)
    curvature, flat = Curvature(40 * np.eye(size), border, own), border.reshape(-1, size)
    dense = np.block([[curvature.core, flat.T], [flat, np.block([[np.diag(d) for d in row] for row in own])]])
    diagonal, right = rng.uniform(9, 10, len(dense)), rng.normal(size=len(dense))
    inverse, factor = np.linalg.inv(dense + np.diag(diagonal)), curvature.factorise(diagonal)
    assert_allclose(factor.solve(right), inverse @ right)
    assert_allclose(factor.inverse_diagonal, inverse.diagonal())
    assert_allclose(factor.core_inverse(), inverse[:size, :size])
    assert curvature.factorise(-diagonal) is None


def test_roots_are_found_from_poor_guesses():
    targets, guess = np.array([-1e6, 0.3, 2.5e8]), np.zeros(3)

    def excess(t, which):
        return np.arcsinh(t) - np.arcsinh(targets[which])

    assert_allclose(increasing_root(excess, guess, guess + 1, whole=False), targets)
    assert increasing_root(excess, guess, guess + 1, whole=True).tolist() == [-1e6, 1, 2.5e8]
