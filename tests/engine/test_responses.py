"""Censored, truncated, rounded and rescaled responses, against likelihoods written out with SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import lssfit
from lssfit.families import FAMILIES
from lssfit.families.binomial import Multinomial
from lssfit.families.restricted import Truncated
from tests.engine.laws import POINTS, check_against_density, check_inversion, corners

pytestmark = pytest.mark.usefixtures("quiet_floats")
ORDERED = [name for name, own in FAMILIES.items() if not (own.same_as or isinstance(own.law, Multinomial))]


def assert_is_the_maximum(model, log_likelihood):
    """Also checks the standard errors, by second differences."""
    coefficients = [own for listed in model.summary.coefficients.values() for own in listed]
    estimates, errors = np.array([(own.estimate, own.std_error) for own in coefficients]).T

    def deviance(z):
        return -2 * log_likelihood(*estimates + z * errors).sum()

    assert deviance(0) == pytest.approx(model.summary.deviance, abs=1e-6)
    assert optimize.minimize(deviance, np.zeros(errors.size), method="Nelder-Mead").fun > deviance(0) - 1e-4
    steps = 0.01 * np.eye(errors.size)
    bends = [[deviance(a + b) - deviance(a - b) - deviance(b - a) + deviance(-a - b) for a in steps] for b in steps]
    assert_allclose(np.linalg.inv(np.array(bends) / 8e-4).diagonal(), 1, rtol=5e-3)


@pytest.fixture
def x(rng):
    return rng.uniform(-1, 1, 400)


def test_every_kind_of_censoring_in_one_table(rng, x):
    true, kind = np.exp(1 + x) * rng.weibull(1.5, x.size), rng.integers(0, 4, x.size)
    left, right, wide = (kind == 1) & (true < 1.5), (kind == 2) & (true > 3), kind == 3
    y = np.select([left, right, wide], [1.5, 3, np.floor(true)], true)
    frame = pd.DataFrame({"x": x, "y": y, "low": left, "high": right.astype(int), "end": y + wide})
    censoring = {"left": "low", "right": "high", "upper": "end"}
    model = lssfit.fit(frame, family="WEI", formulas={"mu": "y ~ ."}, censoring=censoring)

    def log_likelihood(a, b, c):
        own = stats.weibull_min(np.exp(c), scale=np.exp(a + b * x))
        return np.log(np.select([left, right, wide], [own.cdf(y), own.sf(y), own.cdf(y + 1) - own.cdf(y)], own.pdf(y)))

    assert_is_the_maximum(model, log_likelihood)
    assert -2 * model.predict(frame).log_density.sum() == pytest.approx(model.summary.deviance)
    open_ended = frame.assign(end=np.where(right, np.inf, frame.end))
    again = lssfit.fit(open_ended, family="WEI", formulas={"mu": "y ~ x"}, censoring={"left": "low", "upper": "end"})
    assert again.summary.deviance == pytest.approx(model.summary.deviance)


@pytest.mark.parametrize("step", [3, 0.3, 1e-7])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e3, 1e-3), (0, 1e9)])
def test_rounding_of_any_width_in_any_units(rng, x, step, origin, unit):
    y = np.round((2 * x + rng.standard_t(5, x.size)) / step) * step
    frame = pd.DataFrame({"x": x, "y": origin * (step > 0.1) + unit * y})
    model = lssfit.fit(frame, family="TF", formulas={"mu": "y ~ x"}, resolution=unit * step)

    def log_likelihood(a, b, c, d):
        own = stats.t(np.exp(d), (a - origin * (step > 0.1) + b * x) / unit, np.exp(c) / unit)
        return np.log(own.cdf(y + step / 2) - own.cdf(y - step / 2) if step > 0.1 else own.pdf(y) * step)

    assert_is_the_maximum(model, log_likelihood)


def test_truncation_with_rounding_and_its_predictions(rng, x):
    y = np.round(rng.normal(50 + 8 * x, 10))
    x, y = x[(y >= 45) & (y <= 70)], y[(y >= 45) & (y <= 70)]
    options = {"truncation": {"lower": 45, "upper": 70}, "resolution": 1}
    model = lssfit.fit(pd.DataFrame({"x": x, "y": y}), family="NO", formulas={"mu": "y ~ x"}, **options)

    def truncated(mu, sigma):
        return stats.truncnorm((44.5 - mu) / sigma, (70.5 - mu) / sigma, mu, sigma)

    def log_likelihood(a, b, c):
        own = truncated(a + b * x, np.exp(c))
        return np.log(own.cdf(y + 0.5) - own.cdf(y - 0.5))

    assert_is_the_maximum(model, log_likelihood)
    scores = model.predict([{"x": 0.5, "y": 45}, {"x": 0, "y": 44}], quantiles=[0.9], cdf_at=[40, 60])
    row, own = scores.iloc[0], truncated(scores.mu[0], scores.sigma[0])
    wanted = [own.mean(), own.std(), own.ppf(0.9), 0, own.cdf(60), special.ndtri(own.cdf(45.5) / 2)]
    assert_allclose(row[["mean", "sd", "q0.9", "cdf_at_40", "cdf_at_60", "z_score"]].astype(float), wanted, rtol=1e-7)
    assert "as truncated" in scores.error[1]


def test_a_rounded_response_without_covariates_in_large_units(rng):
    y = rng.normal(0, 2, 500).round()
    small, large = (
        lssfit.fit(pd.DataFrame({"y": y * unit}), family="NO", formulas={"mu": "y ~ 1"}, resolution=unit).summary
        for unit in (1, 1e12)
    )
    assert large.coefficients["mu"][0].std_error == pytest.approx(
        1e12 * small.coefficients["mu"][0].std_error, rel=1e-4
    )


def test_a_value_at_a_limit_of_truncation_is_inside():
    rows = [{"y": y} for y in (1, 2.5, 3, 3.2, 3.4, 4, 5.5)]
    assert lssfit.fit(rows, family="NO", formulas={"mu": "y ~ 1"}, truncation={"lower": 1, "upper": 5.5}).summary.n == 7


def test_an_interval_may_reach_past_the_trials_and_a_success_may_be_true():
    frame = pd.DataFrame({"y": [1, 2, 3, 3], "end": [1, 2, 7, 3], "n": 4})
    model = lssfit.fit(frame, family="BI", formulas={"mu": "y ~ 1"}, trials="n", censoring={"upper": "end"})
    assert model.predict([{"n": 4}]).mu[0] == pytest.approx(10 / 16)
    logical = lssfit.fit(pd.DataFrame({"y": [True, False, False]}), family="BI", formulas={"mu": "y ~ 1"})
    assert logical.predict([{"y": True}]).log_density[0] == pytest.approx(np.log(1 / 3))


def test_a_parameter_that_the_rows_cannot_determine_gets_a_warning(rng):
    frame, options = (
        pd.DataFrame({"y": rng.gamma(2, 1, 200).round(1)}),
        {"formulas": {"mu": "y ~ 1"}, "resolution": 0.1},
    )
    loose, plain = (lssfit.fit(frame, family=name, **options).summary for name in ("GAF", "GA"))
    assert loose.deviance == pytest.approx(plain.deviance, abs=1e-4)
    assert "nu" in " ".join(warning.message for warning in loose.warnings)


@pytest.mark.parametrize("lower", [0, 1])
def test_zero_truncated_counts(rng, x, lower):
    y = rng.poisson(np.exp(x))
    x, y = x[y > 0], y[y > 0]
    model = lssfit.fit(
        pd.DataFrame({"x": x, "y": y}), family="PO", formulas={"mu": "y ~ x"}, truncation={"lower": lower}
    )
    assert_is_the_maximum(model, lambda a, b: stats.poisson.logpmf(y, mu := np.exp(a + b * x)) - np.log(-np.expm1(-mu)))


@pytest.mark.parametrize("name", ORDERED)
def test_every_family_truncates(name):
    law, theta = FAMILIES[name].law, [np.array([float(value)]) for value in POINTS[name][0]]
    lower, upper = law.quantile(np.array([0.15, 0.93]), *theta)
    for ends in ((lower, upper + law.support.whole), (lower, np.inf)):
        check_against_density(Truncated(law, *ends), theta, corners=corners(name, POINTS[name][0]))
        check_inversion(Truncated(law, *ends), theta, furthest=1e-7)


@pytest.mark.parametrize("name", ORDERED)
def test_every_family_fits_censored_rounded_and_truncated_rows(name):
    family, point = FAMILIES[name], POINTS[name][0]
    values, trials = dict(zip(family.parameters, point, strict=False)), point[-1] if family.law.has_trials else None
    member = lssfit.distribution(name, trials=trials, **values)
    low, high, top = member.quantile([0.3, 0.9, 0.99])
    step, true = 1 if family.support.whole else (high - low) / 3, member.sample(600)
    last = (np.round(top / step) + 1) * step
    true = true[true <= (top := last + step / 2)]
    right, y = true > high, np.where(true > high, high, np.round(true / step) * step)
    free = next(key for key, own in family.parameters.items() if own.estimated)
    summary = lssfit.fit(
        pd.DataFrame({"y": y, "right": right, "n": trials}),
        family=name,
        formulas={"mu": "y ~ 1"},
        fixed={key: value for key, value in values.items() if key != free},
        trials=trials and "n",
        censoring={"right": "right"},
        resolution=step,
        truncation={"upper": last},
    ).summary

    def deviance(eta):
        cdf = lssfit.distribution(name, trials=trials, **values | {free: family.parameters[free].link.inverse(eta)}).cdf
        (ends, counts), beyond = np.unique(y[~right], return_counts=True), right.sum()
        inside = counts @ np.log(cdf(np.minimum(ends + step / 2, top)) - cdf(ends - step / 2))
        return -2 * (inside + special.xlogy(beyond, cdf(top) - cdf(high)) - y.size * np.log(cdf(top)))

    (found,) = summary.coefficients[free]
    rises = [deviance(found.estimate + z * found.std_error) - summary.deviance for z in (-0.1, 0, 0.1)]
    assert rises == pytest.approx([0.01, 0, 0.01], abs=1.5e-3)


def test_a_detection_limit_with_a_smooth_and_a_random_effect(rng):
    x, clinic, effects = rng.uniform(0, 6, 3000), rng.integers(0, 30, 3000), rng.normal(0, 0.5, 30)
    true = np.exp(np.sin(x) + effects[clinic] + rng.normal(0, 0.4, 3000))
    frame = pd.DataFrame({"x": x, "clinic": clinic, "y": np.maximum(true, 0.7), "below": true < 0.7})
    model = lssfit.fit(
        frame, family="LOGNO", formulas={"mu": "y ~ pb(x) + random(clinic)"}, censoring={"left": "below"}
    )
    scores = model.predict(frame)
    assert np.std(scores.mu - np.sin(x) - effects[clinic]) < 0.07 and scores.sigma[0] == pytest.approx(0.4, abs=0.02)
    assert model.predict([{"x": 4.7, "clinic": "new"}], quantiles=[0.5])["q0.5"][0] < 0.5


def test_scores_with_both_ends(rng, x):
    y = np.select([rng.random(x.size) < 0.1, rng.random(x.size) < 0.2], [20, 120], 20 + 100 * rng.beta(3 + x, 3))
    frame = pd.DataFrame({"x": x, "y": y})
    model = lssfit.fit(frame, family="BEINF", formulas={"mu": "y ~ x"}, response_range=(20, 120))

    def log_likelihood(a, b, c, d, e):
        mean, total = special.expit(a + b * x), special.expit(c) ** -2 - 1
        inner = stats.beta.logpdf(y, mean * total, (1 - mean) * total, 20, 100)
        return np.select([y == 20, y == 120], [d, e], inner) - np.log(1 + np.exp(d) + np.exp(e))

    assert_is_the_maximum(model, log_likelihood)
    scores = model.predict([{"x": 0, "y": 20}, {"x": 0, "y": 120}], quantiles=[0.01, 0.99], cdf_at=[20, 120])
    lowest, highest = (y == 20).mean(), (y == 120).mean()
    assert_allclose(scores.z_score, special.ndtri([lowest / 2, 1 - highest / 2]), rtol=1e-5)
    assert_allclose(scores[["q0.01", "q0.99", "cdf_at_20", "cdf_at_120"]].iloc[0], [20, 120, lowest, 1], rtol=1e-5)

    squeezed = lssfit.fit(frame, family="BE", formulas={"mu": "y ~ x"}, response_range=[20, 120], squeeze=0.001)
    by_hand = frame.assign(y=np.select([y == 20, y == 120], [0.001, 0.999], (y - 20) / 100))
    plain = lssfit.fit(by_hand, family="BE", formulas={"mu": "y ~ x"})
    assert squeezed.summary.deviance == pytest.approx(plain.summary.deviance + 2 * x.size * np.log(100))
    assert_allclose(squeezed.predict(frame).z_score, plain.predict(by_hand).z_score, atol=1e-6)


def test_trials_in_a_fit_and_for_a_new_person(rng, x):
    n, person = rng.integers(0, 20, x.size), np.arange(x.size) % 40
    y = rng.binomial(n, special.expit(x + rng.normal(0, 1, 40)[person]))
    frame = pd.DataFrame({"x": x, "y": y, "n": n, "person": person})
    plain = lssfit.fit(frame, family="BI", formulas={"mu": "y ~ x"}, trials="n")
    assert_is_the_maximum(plain, lambda a, b: stats.binom.logpmf(y, n, special.expit(a + b * x)))

    model = lssfit.fit(frame, family="BI", formulas={"mu": "y ~ x + random(person)"}, trials="n")
    scores = model.predict([{"x": 0, "n": 9, "y": 2}, {"x": 0}, {"x": 0, "n": 1, "y": 2}], quantiles=[0.999])
    p = special.expit(
        special.logit(scores.mu[0]) + model.summary.smooths["mu"][0].sd * stats.norm.ppf(np.arange(0.5, 1e5) / 1e5)
    )
    assert scores.loc[0, ["mean", "cdf", "q0.999"]].tolist() == pytest.approx(
        [9 * p.mean(), stats.binom.cdf(2, 9, p).mean(), 9], rel=1e-4
    )
    assert "no value for 'n'" in scores.error[1] and "more than its 1 trials" in scores.error[2]


def test_a_multinomial_response_may_be_text(rng, x):
    odds = np.exp([x, 0.5 - x, 0 * x])
    y = (rng.random(x.size) > (odds / odds.sum(axis=0)).cumsum(axis=0)).sum(axis=0)
    frame = pd.DataFrame({"x": x, "y": np.array(["fail", "pass", "withdrew"])[y]})
    model = lssfit.Model.from_json(lssfit.fit(frame, family="MN3", formulas={"mu": "y ~ x", "sigma": "~ x"}).to_json())
    assert_is_the_maximum(
        model, lambda a, b, c, d: special.log_softmax([a + b * x, c + d * x, 0 * x], axis=0)[y, range(x.size)]
    )
    scores = model.predict(frame)
    assert_allclose(scores[["p[fail]", "p[pass]", "p[withdrew]"]].mean(), np.bincount(y) / x.size, rtol=1e-5)
    assert "not one of its classes" in model.predict([{"x": 0, "y": "other"}]).error[0]


@pytest.mark.parametrize(
    ("family", "options", "mentions"),
    [
        ("NO", {"censoring": {"right": "status"}}, "Row 2 has neither 0 nor 1 for 'status'"),
        ("NO", {"censoring": {"right": "flag", "left": "flag"}}, "Row 1 is censored on both"),
        ("NO", {"censoring": {"upper": "status"}}, "Row 2 has 2 for 'status', below"),
        ("NO", {"censoring": {"left": "flga"}}, "Did you mean 'flag'?"),
        ("NO", {"censoring": {}}, "give `left`, `right` or `upper`"),
        ("GA", {"censoring": {"left": "flag"}}, "Row 1 has 0 for 'y'"),
        ("GA", {}, "give `resolution`"),
        ("NO", {"truncation": {"lower": 1}}, "Row 1 has 0 for 'y', but NO, as truncated"),
        ("NO", {"truncation": {"lower": 2, "upper": 1}}, "`lower` must be below"),
        ("NO", {"truncation": {"upper": 9}, "resolution": 2}, "Row 4 has 9 for 'y', which is next to a limit"),
        ("GA", {"truncation": {"upper": -1}}, "leaves nothing"),
        ("BEINF", {"response_range": [0, 5]}, "Row 4 has 9 for 'y', outside the range"),
        ("BE", {"response_range": [5, 0]}, "lowest score"),
        ("NO", {"response_range": [0, 9]}, "unit interval"),
        ("BE", {"squeeze": 0.01, "resolution": 1}, "not both"),
        ("BI", {}, "Row 2 has 3 for 'y', more than its 1 trials. Give `trials`."),
        ("BI", {"trials": "half"}, "whole numbers"),
        ("PO", {"trials": "status"}, "binomial"),
        ("MN3", {"resolution": 1}, "unordered"),
        ("NO", {"resolution": 1, "formulas": {"mu": "sqrt(y) ~ 1"}}, "plain column"),
        ("PARETO1o", {}, "`fixed`"),
        ("NET", {"fixed": {"nu": 3}}, "tau must be at least nu"),
    ],
)
def test_what_cannot_be_meant_is_refused(family, options, mentions):
    frame = pd.DataFrame({"y": [0, 3, 4, 9], "flag": [1, 0, 0, 0], "status": [1, 2, 1, 2], "half": 9.5})
    with pytest.raises(lssfit.LssfitError) as refusal:
        lssfit.fit(frame, family=family, **{"formulas": {"mu": "y ~ 1"}} | options)
    assert mentions in refusal.value.detail


def fit_to_a_tail(family, seed=1):
    rng = np.random.default_rng(seed)
    x = rng.uniform(18, 40, 300)
    rows = pd.DataFrame({"x": x, "y": np.exp(rng.normal(5.8 - 0.035 * x, 0.75))}).query("y >= 100")
    return lssfit.fit(rows, family=family, formulas={"mu": "y ~ x"}, truncation={"lower": 100}).summary.deviance


def test_truncated_rows_that_are_only_a_tail_of_the_parent(monkeypatch):
    found = fit_to_a_tail("JSU", 3)
    monkeypatch.setattr("lssfit.fitting.maximise.beyond_the_limits", lambda *_: [])
    assert found < 2195.8 < fit_to_a_tail("JSU", 3) - 0.5


@pytest.mark.xfail(reason="The best mu is near infinity, and whether PE2 gets there turns on rounding.", strict=False)
def test_two_forms_of_one_law_fit_a_tail_equally_well():
    assert fit_to_a_tail("PE2") == pytest.approx(fit_to_a_tail("PE"), abs=0.1)
