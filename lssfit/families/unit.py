"""Laws on the unit interval."""

import numpy as np
from scipy import special

from lssfit.families.asymmetric import LogitBeta
from lssfit.families.domains import UNIT, Domain
from lssfit.families.law import Average, Law, Moments, Start
from lssfit.families.positive import InverseGaussian
from lssfit.families.warping import Warped
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.special import HALF_LOG_2PI, log_beta_density, log_complement, softplus
from lssfit.numerics.tails import Tails, log_beta_tails


class Proportion(Law):
    @property
    def support(self) -> Domain:
        return UNIT

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        mean = average(y)
        return y + (mean - y) * average((y - mean) ** 2) / (mean * (1 - mean)) / 2


def beta_shapes(mean: Number, sigma: Number) -> tuple[Number, Number]:
    """Of the beta law with variance sigma² mean (1 − mean)."""
    total = sigma**-2.0 - 1
    return total * mean, total * (1 - mean)


def _beta_sigma(y: Floats, mean: Floats, average: Average) -> float:
    return min(average((y - mean) ** 2 / (mean * (1 - mean))) ** 0.5, 0.8)


class Beta(Proportion):
    def log_density(self, y: Floats, a: Number, b: Number) -> Number:
        log_y, log_rest = np.log(y), np.log1p(-y)
        return log_beta_density(log_y, log_rest, a, b) - (log_y + log_rest)

    def log_tails(self, y: Floats, a: Floats, b: Floats) -> Tails:
        return log_beta_tails(a, b, y, 1 - y)

    def quantile(self, p: Floats, a: Floats, b: Floats) -> Floats:
        return special.betaincinv(a, b, p)

    def moments(self, a: Floats, b: Floats) -> Moments:
        return a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mean = np.where(mu < 1, mu, y.max())  # Under a log link the rough fit can pass 1.
        return [beta_shapes(mean, np.float64(_beta_sigma(y, mean, average)))]


class Simplex(Proportion):
    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        spread = y * (1 - y)
        scaled = (y - mu) / (sigma * mu * (1 - mu))
        return scaled**2 * (-0.5 / spread) - np.log(sigma) - (1.5 * np.log(spread) + HALF_LOG_2PI)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        # The odds, over those of mu, are an inverse Gaussian variable or, with probability mu, its reciprocal.
        ratio, own = y * (1 - mu) / ((1 - y) * mu), (np.ones(1), sigma * np.sqrt(mu * (1 - mu)))
        plain, mirrored = (np.array(InverseGaussian().log_tails(x, *own)) for x in (ratio, 1 / ratio))
        lower, upper = np.logaddexp(np.log1p(-mu) + plain, np.log(mu) + mirrored[::-1])
        return lower, upper

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        square = (sigma * mu * (1 - mu)) ** 2
        root = (2 * square) ** -0.5
        share = np.where(square < 1e-5, square * (1 - 3 * square), 1 - np.sqrt(np.pi) * root * special.erfcx(root))
        return mu, mu * (1 - mu) * share

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [(mu, average(((y - mu) / (mu * (1 - mu))) ** 2 / (y * (1 - y))) ** 0.5)]


class GeneralisedBeta(Proportion, Warped):
    """The odds of Y^tau, over nu, are those of a beta variable."""

    base = LogitBeta()

    def base_shape(self, mu: Number, sigma: Number, nu: Number, tau: Number) -> tuple[Number, ...]:
        return beta_shapes(mu, sigma)

    def warp(self, y: Number, mu: Number, sigma: Number, nu: Number, tau: Number) -> tuple[Number, Number]:
        log_y = np.log(y)
        log_rest = log_complement(log_power := tau * log_y)
        return log_power - log_rest - np.log(nu), np.log(tau) - log_y - log_rest

    def unwarp(self, w: Floats, mu: Floats, sigma: Floats, nu: Floats, tau: Floats) -> Floats:
        return np.exp(-softplus(-w - np.log(nu)) / tau)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        starts: list[Start] = []
        for nu, tau in ((1, 1), (0.2, 1), (5, 1), (0.2, 4), (1, 4), (20, 0.2)):
            beta, mean = (np.clip(x**tau / (nu + (1 - nu) * x**tau), 1e-9, 1 - 1e-9) for x in (y, mu))
            starts.append((mean, _beta_sigma(beta, mean, average), nu, tau))
        return starts
