"""The mean and sd of density along age, as fitted and as the bootstrap varies them."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from lssfit.formula.rows import Rows
from lssfit.model.confidence import Uncertainty, joint_columns
from lssfit.model.fit import fit_sample
from lssfit.model.plan import plan
from lssfit.model.predict import Scorer
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec
from lssfit.numerics.arrays import Floats, Indices
from lssfit.tables.table import Numeric, Table

MOST_DEGREE, _MOST_SPREAD_DEGREE = 4, 2
_RESAMPLES, _AGES = 999, 501
_MOST_BAGS = 1_000
_LEAST_VARIANCE = 0.05  # of the average


@dataclass(frozen=True)
class Curves:
    """The first row is the fit, and the others are resamples."""

    ages: Floats
    means: Floats
    sds: Floats
    degree: int | None = None


def polynomial_curves(age: Floats, density: Floats, rng: np.random.Generator) -> Curves:
    """Each resample of the rows chooses its own degree, by AIC. The variance is constant unless BIC says otherwise."""
    ages, y = np.linspace(age.min(), age.max(), _AGES), density - density.mean()
    basis = legendre.legvander(2 * (age - age.min()) / np.ptp(age) - 1, MOST_DEGREE).T
    on_grid = legendre.legvander(np.linspace(-1, 1, _AGES), MOST_DEGREE).T
    # Many rows are dealt at random into bags. Resampling those varies every sum just as much, at far less cost.
    count = min(age.size, _MOST_BAGS)
    bags = rng.permutation(age.size) % count
    draws = np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)])

    def sums(columns: Floats) -> Floats:
        return draws @ np.transpose([np.bincount(bags, own, count) for own in columns])

    gram = np.stack([sums(basis * own) for own in basis], axis=1)
    coefficients, degrees = _best_polynomials(gram, sums(basis * y), sums(y[None] ** 2)[:, 0], 2)
    squares = (y - coefficients[0] @ basis) ** 2 * age.size / (age.size - degrees[0] - 1)
    few = slice(_MOST_SPREAD_DEGREE + 1)
    spread = _best_polynomials(
        gram[:, few, few], sums(basis[few] * squares), sums(squares[None] ** 2)[:, 0], np.log(age.size)
    )[0]
    variances = np.maximum(spread @ on_grid[few], _LEAST_VARIANCE * squares.mean())
    return Curves(ages, density.mean() + coefficients @ on_grid, np.sqrt(variances), int(degrees[0]))


def _best_polynomials(gram: Floats, products: Floats, squares: Floats, penalty: float) -> tuple[Floats, Indices]:
    """Least squares for each resample from its sums, with the degree that has the least GAIC."""
    size, rows = gram.shape[1], gram[:, 0, 0]
    fits = np.zeros((size, *products.shape))
    for k in range(1, size + 1):  # A resample may have too few ages for a degree.
        fits[k - 1, :, :k] = (np.linalg.pinv(gram[:, :k, :k], 1e-10, hermitian=True) @ products[:, :k, None])[..., 0]
    left = np.maximum(squares - (fits * products).sum(axis=-1), 1e-12 * squares)
    degrees = (rows * np.log(left) + penalty * np.arange(size)[:, None]).argmin(axis=0)
    return fits[degrees, np.arange(rows.size)], degrees


def smooth_curves(age: Floats, density: Floats, rng: np.random.Generator) -> Curves:
    """A normal GAMLSS with smooth mu and sigma. Its bootstrap is parametric: coefficients from their distribution."""
    table = Table(age.size, {"age": Numeric(age), "density": Numeric(density)})
    planned = plan(ModelSpec(family="NO", formulas={"mu": "density ~ pb(age)", "sigma": "~ pb(age)"}), table.types)
    model, ages = fit_sample(planned, select_rows(planned, table)).model, np.linspace(age.min(), age.max(), _AGES)
    uncertainty, blocks = Uncertainty(model), Scorer(model).blocks(Rows(Table(_AGES, {"age": Numeric(ages)})), False)
    scale = np.sqrt(uncertainty.covariance.diagonal())
    values, vectors = np.linalg.eigh(uncertainty.covariance / np.outer(scale, scale))
    errors = (rng.normal(size=(1 + _RESAMPLES, values.size)) * np.sqrt(np.maximum(values, 0))) @ vectors.T * scale
    errors[0] = 0
    means, log_sds = (
        (np.concatenate([own.vector, own.smooths[0].vector]) + errors[:, span])
        @ joint_columns(own, block, np.arange(_AGES)).T
        for own, block, span in zip(model.predictors.values(), blocks, uncertainty.spans.values(), strict=True)
    )
    return Curves(ages, means, np.exp(log_sds))
