"""Fits against answers that were worked out without the engine."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import differentiate, optimize, stats
from scipy.interpolate import BSpline

import lssfit
from lssfit.examples import growth


def estimates(summary, field="estimate"):
    return np.array([getattr(c, field) for own in summary.coefficients.values() for c in own], dtype=float)


def codes(summary):
    return [warning.code for warning in summary.warnings]


@pytest.fixture
def frame(rng):
    x = rng.uniform(0, 2, 400)
    return pd.DataFrame(
        {"x": x, "y": rng.gamma(8 / (1 + x), np.exp(0.5 * x) * (1 + x) / 8), "w": rng.integers(0, 4, 400)}
    )


@pytest.mark.parametrize(
    ("family", "links", "log_density"),
    [
        ("NO", {}, lambda y, a, b: stats.norm.logpdf(y, a, np.exp(b))),
        ("NO", {"mu": "log", "sigma": "identity"}, lambda y, a, b: stats.norm.logpdf(y, np.exp(a), b)),
        ("GA", {}, lambda y, a, b: stats.gamma.logpdf(y, np.exp(-2 * b), scale=np.exp(a + 2 * b))),
        ("GA", {"mu": "inverse", "sigma": "sqrt"}, lambda y, a, b: stats.gamma.logpdf(y, b**-4, scale=b**4 / a)),
    ],
)
def test_estimates_and_standard_errors(frame, family, links, log_density):
    summary = lssfit.fit(frame, family=family, formulas={"mu": "y ~ x", "sigma": "~ x"}, links=links).summary
    x, y = frame.x.to_numpy(), frame.y.to_numpy()

    def loss(beta):
        beta = beta[..., None]
        return -log_density(y, beta[0] + beta[1] * x, beta[2] + beta[3] * x).sum(axis=-1)

    best = optimize.minimize(loss, estimates(summary) * 1.03, method="Nelder-Mead", tol=1e-9)
    errors = np.sqrt(np.linalg.inv(differentiate.hessian(loss, best.x, initial_step=0.005, maxiter=2).ddf).diagonal())
    assert_allclose(estimates(summary), best.x, atol=1e-5)
    assert_allclose(estimates(summary, "std_error"), errors, rtol=1e-3)
    assert_allclose(estimates(summary, "p_value"), 2 * stats.t.sf(np.abs(best.x / errors), 396), atol=1e-3)
    deviance = 2 * best.fun
    assert_allclose([summary.deviance, summary.aic, summary.bic], [deviance, deviance + 8, deviance + 4 * np.log(400)])


def test_whole_weights_are_repeated_rows(frame):
    model = {"family": "BCCGo", "formulas": {"mu": "y ~ x", "sigma": "~ x"}}
    weighted = lssfit.fit(frame, weights="w", **model).summary
    repeated = lssfit.fit(frame.loc[frame.index.repeat(frame.w)], **model).summary
    assert_allclose([weighted.deviance, weighted.bic], [repeated.deviance, repeated.bic])
    assert_allclose(estimates(weighted, "std_error"), estimates(repeated, "std_error"), rtol=1e-3)
    assert (weighted.n, weighted.n_dropped, weighted.warnings) == ((frame.w > 0).sum(), (frame.w == 0).sum(), [])


@pytest.mark.parametrize("scale", [1e-9, 0.37])
def test_fractional_weights_scale_the_deviance_and_count_rows_in_bic(frame, scale):
    plain = lssfit.fit(frame, family="GA", formulas={"mu": "y ~ x"}).summary
    weighted = lssfit.fit(frame.assign(w=scale), family="GA", formulas={"mu": "y ~ x"}, weights="w").summary
    assert_allclose(estimates(weighted), estimates(plain), rtol=1e-6)
    assert weighted.bic == pytest.approx(scale * plain.deviance + 3 * np.log(400))
    assert weighted.warnings == []


def test_fixed_parameters(frame):
    fixed = lssfit.fit(frame, family="BCCGo", formulas={"mu": "y ~ x"}, fixed={"nu": 0}).summary
    log_normal = lssfit.fit(frame, family="LOGNO", formulas={"mu": "y ~ x"}).summary
    assert_allclose(
        [fixed.deviance, fixed.df, *estimates(fixed)], [log_normal.deviance, 3, *estimates(log_normal)], 1e-6
    )
    about_zero = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ 1"}, fixed={"mu": 0}).summary
    assert_allclose(estimates(about_zero), np.log((frame.y**2).mean()) / 2)


def test_offsets(frame):
    model = lssfit.fit(frame, family="PO", formulas={"mu": "w ~ offset(log(y))"})
    assert model.predict([{"y": 10}])["mean"][0] == pytest.approx(10 * frame.w.sum() / frame.y.sum())


def p_spline(x, intervals=20):
    low, high = x.min() - 0.01 * np.ptp(x), x.max() + 0.01 * np.ptp(x)
    basis = BSpline.design_matrix(x, low + (high - low) / intervals * np.arange(-3, intervals + 4), 3).toarray()
    differences = np.diff(np.eye(intervals + 3), 2, axis=0)
    return basis, differences.T @ differences


@pytest.mark.parametrize(("rows", "intervals"), [(400, 20), (98, 10)])
def test_pb_with_given_df_is_the_penalised_smoother(frame, rows, intervals):
    frame = frame[:rows]
    basis, penalty = p_spline(frame.x.to_numpy(), intervals)

    def smoother(rho):
        return basis @ np.linalg.solve(basis.T @ basis + np.exp(rho) * penalty, basis.T)

    rho = optimize.brentq(lambda rho: np.trace(smoother(rho)) - 5.5, -10, 20)
    model = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ pb(x, df = 3.5)"})
    assert (model.summary.df, model.summary.smooths["mu"][0].df) == pytest.approx((6.5, 3.5), abs=1e-4)
    assert_allclose(model.predict(frame).mu, smoother(rho) @ frame.y, atol=1e-4)


def test_automatic_smoothing_maximises_the_marginal_likelihood(frame, rng):
    y = np.sin(4 * frame.x.to_numpy()) + rng.normal(0, 0.5, 400)
    basis, penalty = p_spline(frame.x.to_numpy())

    def criterion(rho):
        system, right = basis.T @ basis / 0.25 + np.exp(rho) * penalty, basis.T @ y / 0.25
        return np.linalg.slogdet(system)[1] - 21 * rho - right @ np.linalg.solve(system, right)

    ridge = 0.25 * np.exp(optimize.minimize_scalar(criterion, bounds=(-5, 15)).x) * penalty
    summary = lssfit.fit(frame.assign(y=y), family="NO", formulas={"mu": "y ~ pb(x)"}, fixed={"sigma": 0.5}).summary
    assert summary.df == pytest.approx(np.trace(np.linalg.solve(basis.T @ basis + ridge, basis.T @ basis)), abs=0.01)


@pytest.mark.parametrize("term", ["pb(x, df = 0)", "pb(I(abs(x - 1)/(x - 1)))"])
def test_a_smooth_with_no_bends_is_a_line(frame, term):
    assert lssfit.fit(frame, family="GA", formulas={"mu": f"y ~ {term}"}).summary.df == 3


def test_a_random_effect_matches_the_analysis_of_variance(rng):
    group = np.repeat(np.arange(60), 5)
    frame = pd.DataFrame({"g": group, "y": rng.normal(0, 2, 60)[group] + rng.normal(size=300)})
    model = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ random(g)"}, fixed={"sigma": 1})
    means = frame.groupby("g").y.mean()
    shrinkage, (smooth,) = 1 - 0.2 / means.var(), model.summary.smooths["mu"]
    assert (smooth.sd**2, smooth.df) == pytest.approx((means.var() - 0.2, 59 * shrinkage), rel=1e-3)
    assert_allclose(model.predict(means.reset_index()).mu, means.mean() + shrinkage * (means - means.mean()), atol=1e-3)


def test_crossed_random_effects_on_both_parameters(rng):
    person, site = rng.integers(0, 400, 12_000), rng.integers(0, 40, 12_000)
    mu = rng.normal(0, 1, 400)[person] + rng.normal(0, 0.5, 40)[site]
    frame = pd.DataFrame({"person": person, "site": site, "y": rng.normal(mu, np.exp(rng.normal(0, 0.3, 400)[person]))})
    formulas = {"mu": "y ~ random(site) + random(person)", "sigma": "~ random(person)"}
    smooths = lssfit.fit(frame, family="NO", formulas=formulas).summary.smooths
    assert_allclose([smooth.sd for own in smooths.values() for smooth in own], [0.5, 1, 0.3], rtol=0.2)


def test_smooth_centiles_cover_their_share_of_the_children():
    children = growth()
    formulas = {"mu": "bmi ~ pb(age)", "sigma": "~ pb(age)", "nu": "~ pb(age)", "tau": "~ pb(age)"}
    scores = lssfit.fit(children, family="BCT", formulas=formulas).predict(children)
    for _, band in scores.groupby(pd.qcut(children.age, 4)):
        assert stats.kstest(band.z_score, "norm").pvalue > 0.05


@pytest.mark.parametrize("seed", range(12))
def test_sigma_does_not_collapse_on_an_isolated_row(seed):
    rng = np.random.default_rng(seed)
    x = np.append(rng.uniform(0, 0.6, 100), [0.8, 1])
    frame = pd.DataFrame({"x": x, "y": np.sin(12 * x) + rng.normal(0, 0.2, x.size)})
    sigma = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ pb(x)", "sigma": "~ pb(x)"}).predict(frame).sigma
    assert sigma.min() > 0.2 / 4


@pytest.mark.parametrize("power", [0.8, 1.0, 1.3])
def test_a_cusp_has_its_maximum_and_the_expected_standard_error(rng, power):
    scale = stats.gennorm(power).std()
    y = 10 + stats.gennorm(power).rvs(501, rng) / scale * 0.5
    fixed = {"nu": 1, "tau": power}
    summary = lssfit.fit(pd.DataFrame({"y": y}), family="BCPE", formulas={"mu": "y ~ 1"}, fixed=fixed).summary

    def deviance(mu):
        width = (power * np.mean(np.abs(y - mu) ** power)) ** (1 / power)
        return -2 * stats.gennorm.logpdf(y, power, mu, width).sum()

    assert summary.deviance < min(map(deviance, y)) + 0.05
    information = stats.gennorm(power).expect(lambda z: (power * z ** (power - 1)) ** 2, lb=0) * 2 * scale**2
    assert summary.coefficients["mu"][0].std_error == pytest.approx(y.std() / np.sqrt(501 * information), rel=0.1)


@pytest.mark.parametrize(
    ("family", "simpler", "parameter", "response"),
    [("NBI", "PO", "sigma", "w"), ("TF", "NO", "nu", "x"), ("BCTo", "BCCGo", "tau", "I(x + 5)")],
)
def test_a_shape_that_runs_to_its_limit_names_the_simpler_family(frame, family, simpler, parameter, response):
    summary, limit = (
        lssfit.fit(frame, family=name, formulas={"mu": f"{response} ~ y"}).summary for name in (family, simpler)
    )
    (warning,) = summary.warnings
    assert f"as {parameter} runs to" in warning.message and f"is {simpler}," in warning.message
    assert summary.deviance == pytest.approx(limit.deviance, abs=1e-3)
    assert summary.coefficients[parameter][0].std_error is None
    assert_allclose(estimates(summary, "std_error")[:2], estimates(limit, "std_error")[:2], rtol=1e-2)


@pytest.mark.parametrize("seed", range(6))
def test_a_screened_sample_reaches_the_uniform_limit(seed):
    y = np.exp(np.random.default_rng(seed).uniform(3, 4, 120)).round(2)
    summary = lssfit.fit(pd.DataFrame({"y": y}), family="BCPEo", formulas={"mu": "y ~ 1"}).summary
    limit = optimize.minimize_scalar(
        lambda nu: 240 * np.log((y.max() ** nu - y.min() ** nu) / nu) - 2 * (nu - 1) * np.log(y).sum(), bounds=(-5, 5.1)
    )
    assert summary.deviance < limit.fun + 0.02
    assert summary.deviance < limit.fun or "tau runs to infinity" in summary.warnings[0].message


def test_an_edge_has_no_standard_errors_and_nothing_lies_beyond_it():
    model = lssfit.fit(pd.DataFrame({"y": np.linspace(20, 50, 120)}), family="BCPE", formulas={"mu": "y ~ 1"})
    assert np.isnan(estimates(model.summary, "std_error")).all()
    inside, outside = model.predict([{"y": 35}, {"y": 60}]).itertuples()
    assert (inside.mean, inside.sd, inside.z_score) == pytest.approx((35, 30 / 12**0.5, 0), abs=0.1)
    assert "too far outside" in outside.error


def test_smooths_are_not_left_to_overfit_an_edge(rng):
    x = rng.uniform(size=80)
    frame = pd.DataFrame({"x": x, "y": np.exp(np.sin(4 * x) + rng.uniform(-0.2, 0.2, 80))})
    model = lssfit.fit(frame, family="BCPEo", formulas={"mu": "y ~ pb(x)", "sigma": "~ pb(x)"})
    assert "parameter_held" in codes(model.summary)
    assert model.predict(frame.assign(y=np.exp(np.sin(4 * x) + 0.18))).z_score.abs().max() < 5


def test_a_poor_start_does_not_decide_the_answer(frame):
    frame = frame.assign(y=frame.y + 3)
    summary = lssfit.fit(frame, family="BCPE", formulas={"mu": "y ~ x"}, fixed={"nu": 1, "tau": 30}).summary

    def deviance(beta):
        mu, standard = beta[0] + beta[1] * frame.x, stats.gennorm(30, scale=1 / stats.gennorm(30).std())
        scale, edge = mu * np.exp(beta[2]), np.exp(-beta[2])
        return -2 * (standard.logpdf((frame.y - mu) / scale) - np.log(scale) - standard.logcdf(edge)).sum()

    assert summary.warnings == []
    assert summary.deviance == pytest.approx(optimize.minimize(deviance, estimates(summary), method="Nelder-Mead").fun)


def test_a_gross_outlier_does_not_separate_the_two_links(frame):
    frame.loc[7, "y"] = 1e9
    identity, log = (lssfit.fit(frame, family=name, formulas={"mu": "y ~ pb(x)"}).summary for name in ("BCPE", "BCPEo"))
    assert identity.aic == pytest.approx(log.aic, abs=5)


def test_a_start_that_is_already_level_still_gets_its_smoothing_chosen(rng):
    # For NO the least-squares start is the maximum at the first smoothing, so the first step is only rounding.
    for _ in range(150):
        x = rng.uniform(size=40)
        frame = pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.25, 40)})
        assert lssfit.fit(frame, family="NO", formulas={"mu": "y ~ pb(x)"}).summary.iterations > 1


def test_a_start_on_a_saddle_is_not_taken_for_a_failure(rng):
    for _ in range(30):
        group = rng.integers(0, 250, 1000)
        frame = pd.DataFrame({"g": group, "y": rng.normal(0, 0.5, 250)[group] + rng.normal(0, 0.05, 1000)})
        (smooth,) = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ random(g)"}).summary.smooths["mu"]
        assert smooth.sd == pytest.approx(0.5, rel=0.2)


def test_a_random_effect_may_stand_alone(frame):
    model = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ 0 + random(w)"})
    assert_allclose(model.predict(frame).mu, frame.groupby("w").y.transform("mean"), rtol=0.02)


def test_a_level_with_only_zero_counts_runs_to_its_limit_alone(frame):
    frame = frame.assign(site=np.where(frame.index < 6, "b", "a"), w=np.where(frame.index < 6, 0, frame.w))
    summary = lssfit.fit(frame, family="PO", formulas={"mu": "w ~ site"}).summary
    assert "mu runs to 0 in some rows" in summary.warnings[0].message
    assert_allclose(estimates(summary, "std_error"), [frame.w.sum() ** -0.5, np.nan], rtol=1e-3)


def test_missing_values_leave_out_rows_and_levels(frame):
    frame = frame.assign(site=["c", "c", *["a", "b"] * 199], unused=np.nan)
    frame.loc[:1, "x"] = np.nan
    model = {"family": "GA", "formulas": {"mu": "y ~ site", "sigma": "~ x"}}
    summary = lssfit.fit(frame, **model).summary
    assert (summary.n, summary.n_dropped, codes(summary)) == (398, 2, ["rows_dropped", "level_dropped"])
    assert summary.deviance == lssfit.fit(frame[2:], **model).summary.deviance


@pytest.mark.parametrize(
    ("change", "model", "code", "mentions"),
    [
        ({}, {"family": "bcto"}, "unknown_family", "Did you mean 'BCTo'?"),
        ({}, {"formulas": {"mu": "y ~ x", "nu": "~ x"}}, "unknown_parameter", "mu, sigma"),
        ({}, {"links": {"mu": "logit"}}, "unknown_link", "Did you mean 'log'?"),
        ({}, {"fixed": {"sigma": -1}}, "invalid_parameter", "above 0"),
        ({}, {"fixed": {"mu": 1}}, "invalid_parameter", "fixed"),
        ({}, {"weights": "weight"}, "unknown_column", "'weight'"),
        ({"w": lambda f: f.w.mask(f.index == 4, -1)}, {"weights": "w"}, "negative_weight", "Row 5"),
        ({"w": 0}, {"weights": "w"}, "no_rows", "weight is 0"),
        ({"x": np.nan}, {}, "no_rows", "'x' in 400"),
        ({"x": lambda f: f.x.mask(f.index == 2, np.inf)}, {}, "not_finite", "Row 3"),
        (
            {"x": lambda f: f.x.mask(f.index < 5), "y": lambda f: f.y.mask(f.index == 9, 0)},
            {},
            "outside_support",
            "Row 10",
        ),
        ({"y": 0}, {"family": "NBI"}, "all_zero", "'y' is 0 in every row"),
        ({"y": lambda f: f.y.mask(f.index < 300, 1.0)}, {"family": "BCPE"}, "unbounded_likelihood", "tied"),
        ({"y": 3.0}, {}, "unbounded_likelihood", "'y' is 3 in every row"),
        ({"y": lambda f: 1 + 2 * f.x}, {"family": "NO"}, "unbounded_likelihood", "unbounded"),
        ({"y": lambda f: np.exp(f.x)}, {}, "unbounded_likelihood", "unbounded"),
        ({"y": lambda f: f.y.mask(f.index < 300, 1.0)}, {"family": "TF"}, "unbounded_likelihood", "tied"),
        (
            {"site": lambda f: np.where(f.index == 6, "rare", "usual")},
            {"formulas": {"mu": "y ~ site", "sigma": "~ site"}},
            "unbounded_likelihood",
            "row 7",
        ),
        (
            {"y": lambda f: np.floor(3 * np.maximum(f.x - 1, 0))},
            {"family": "PO", "links": {"mu": "identity"}},
            "not_converged",
            "log link",
        ),
    ],
)
def test_refusals_name_the_cause(frame, change, model, code, mentions):
    with pytest.raises(lssfit.LssfitError) as refusal:
        lssfit.fit(frame.assign(**change), **{"family": "GA", "formulas": {"mu": "y ~ x"}, **model})
    assert (refusal.value.code, mentions in refusal.value.detail) == (code, True), refusal.value.detail


def test_a_date_is_not_scored_as_a_number():
    model = lssfit.fit([{"age": age, "y": age % 3} for age in range(9)], family="NO", formulas={"mu": "y ~ age"})
    assert "must be a number" in model.predict([{"age": "2020-01-05"}]).error[0]


@pytest.mark.parametrize("rare", [0, 12])
def test_a_large_fit_is_the_same_from_any_start_and_on_any_cores(monkeypatch, rare):
    rng, rows = np.random.default_rng(3), 64_000
    x, g = rng.uniform(0, 6, rows), np.where(np.arange(rows) < rare, "rare", rng.choice(["a", "b"], rows))
    data = pd.DataFrame({"x": x, "g": g, "y": rng.negative_binomial(4, 4 / (4 + np.exp(np.sin(x) - (g == "rare"))))})

    def summary(cores):
        monkeypatch.setattr("os.cpu_count", lambda: cores)
        return lssfit.fit(data, family="NBI", formulas={"mu": "y ~ pb(x) + g", "sigma": "~ x"}).summary

    shared = summary(3)
    assert summary(1) == shared
    monkeypatch.setattr("lssfit.fitting.maximise.rehearsed", lambda *_: None)
    cold = summary(1)
    assert (shared.deviance, shared.df) == pytest.approx((cold.deviance, cold.df), abs=0.02)
    assert shared.coefficients["mu"][-1].estimate == pytest.approx(cold.coefficients["mu"][-1].estimate, abs=1e-4)
    assert shared.iterations < cold.iterations or rare
