"""Residuals and their summaries, against SciPy; and whether the verdict finds what was planted, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import lssfit
from lssfit.families import FAMILIES
from tests.engine.laws import POINTS


@pytest.fixture
def rows(rng):
    x = rng.uniform(0, 2, 3000).round(2)
    return pd.DataFrame({"x": x, "g": rng.choice(list("abc"), x.size), "y": rng.gamma(4, np.exp(x) / 4)})


def fit(rows, family="GA", mu="y ~ x", sigma="~ 1", **options):
    formulas = {"mu": mu} | ({"sigma": sigma} if sigma != "~ 1" else {})
    return lssfit.fit(rows, family=family, formulas=formulas, **options)


def codes(model):
    return [finding.code for finding in model.diagnostics().verdict.findings]


def test_the_summaries_follow_their_definitions(rows):
    model = fit(rows, sigma="~ x")
    fitted, found, n = model.fitted(rows), model.diagnostics(), len(rows)
    r = special.ndtri(stats.gamma.cdf(rows.y, fitted.sigma**-2, scale=fitted.mu * fitted.sigma**2))
    assert_allclose(fitted.residual, r, atol=1e-9)

    p = (np.arange(n) + 0.5) / n
    z, own = special.ndtri(p), found.residuals
    expected = [r.mean(), r.var(ddof=1), stats.skew(r), stats.kurtosis(r) + 3, np.corrcoef(np.sort(r), z)[0, 1]]
    assert_allclose([own.mean, own.variance, own.skewness, own.kurtosis, own.filliben], expected, atol=1e-9)
    assert [row.below for row in found.coverage] == pytest.approx(
        [100 * np.mean(r <= special.ndtri(row.centile / 100)) for row in found.coverage]
    )
    null = -2 * stats.gamma.logpdf(rows.y, *stats.gamma.fit(rows.y, floc=0)).sum()
    cox_snell = -np.expm1((model.summary.deviance - null) / n)
    expected = [cox_snell, cox_snell / -np.expm1(-null / n), stats.spearmanr(rows.y, fitted.mu).statistic ** 2]
    assert_allclose([found.r2.cox_snell, found.r2.cragg_uhler, found.r2.spearman], expected, atol=1e-5)

    wrong = fit(rows, "NO")
    off = np.abs(np.sort(wrong.fitted(rows).residual) - z) > 1.96 * np.sqrt(p * (1 - p) / n) / stats.norm.pdf(z)
    assert wrong.diagnostics().worm.outside == off.sum() > n / 2


def test_q_statistics_are_the_usual_tests_in_each_level(rows):
    model = fit(rows)
    (by,), r = model.diagnostics(rows, by="g").q_statistics, model.fitted(rows).residual
    for own, (level, part) in zip(by.ranges, r.groupby(rows.g), strict=True):
        n = len(part)
        variance = special.ndtri(stats.chi2.cdf(part.var() * (n - 1), n - 1))
        expected = [part.mean() * n**0.5, variance, stats.skewtest(part).statistic, stats.kurtosistest(part).statistic]
        assert (own.label, own.n, own.z) == (level, n, pytest.approx(expected, abs=1e-3))
    assert [test.df for test in by.tests] == [2, 2, 3, 3]
    assert by.tests[2].p_value == pytest.approx(stats.chi2.sf(sum(own.z[2] ** 2 for own in by.ranges), 3))


def test_ranges_hold_about_equal_numbers_and_their_labels_are_true(rows):
    (by,) = fit(rows).diagnostics(rows, by="x", ranges=3).q_statistics
    cuts = [float(text) for text in by.ranges[1].label.split(" to ")]
    assert [own.n for own in by.ranges] == np.bincount(np.searchsorted(cuts, rows.x)).tolist()
    assert all(abs(own.n - 1000) < 20 for own in by.ranges)


@pytest.mark.parametrize("name", [name for name, own in FAMILIES.items() if not own.same_as])
def test_every_family_has_normal_residuals_on_its_own_draws(name):
    family, point = FAMILIES[name], POINTS[name][0]
    values, trials = dict(zip(family.parameters, point, strict=False)), point[-1] if family.law.has_trials else None
    y = lssfit.distribution(name, trials=trials, **values).sample(1000)
    rows = pd.DataFrame({"y": y, "n": trials or 1, "x": np.arange(1000) % 7})
    free = next(key for key, own in family.parameters.items() if own.estimated)
    fixed = {key: value for key, value in values.items() if key != free}
    formulas = {"mu": "y ~ 1"} | {free: "y ~ x" if free == "mu" else "~ x"}
    model = lssfit.fit(rows, family=name, formulas=formulas, fixed=fixed, trials="n" if trials else None)
    residuals, found = model.fitted(rows).residual, model.diagnostics()
    assert stats.kstest(residuals, "norm").pvalue > 1e-3
    assert found.residuals.mean == pytest.approx(residuals.mean(), abs=1e-6)
    assert -1e-4 < found.r2.cox_snell < 0.02
    histogram = model.plot("histogram", rows).panels[0].layers
    drawn, fitted = (np.sum(own.y) * (own.x[1] - own.x[0]) for own in (histogram[0], histogram[-1]))
    assert fitted == pytest.approx(drawn, abs=0.06)


@pytest.mark.parametrize(
    "options",
    [
        {"censoring": {"right": "over"}},
        {"resolution": 2},
        {"truncation": {"lower": 1}},
        {"truncation": {"lower": 2}, "resolution": 1},
    ],
    ids=str,
)
def test_incomplete_responses_have_normal_residuals(rows, options):
    rows["over"] = rows.y > 4
    if "censoring" in options:
        rows["y"] = rows.y.clip(upper=4)
    if step := options.get("resolution"):
        rows["y"] = (rows.y / step).round() * step
    rows = rows[rows.y >= options.get("truncation", {}).get("lower", 0)]
    model = fit(rows, **options)
    assert stats.kstest(model.fitted(rows).residual, "norm").pvalue > 0.01 and model.diagnostics().verdict.fits


def test_randomisation_follows_the_seed_and_is_no_echo_of_the_users_own():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(size=2000), "y": rng.binomial(1, 0.5, 2000)})
    first, again, other = (fit(rows, "BI", seed=seed) for seed in (0, 0, 1))
    assert first.diagnostics() == again.diagnostics() != other.diagnostics()
    assert first.diagnostics().verdict.fits


def test_whole_weights_are_repeated_rows(rows, rng):
    rows["w"] = rng.integers(0, 4, len(rows))
    weighted, repeated = fit(rows, "NO", weights="w"), fit(rows.loc[rows.index.repeat(rows.w)], "NO")
    for part in ("residuals", "worm", "r2"):
        own, expected = (dict(getattr(model.diagnostics(), part)) for model in (weighted, repeated))
        assert own == pytest.approx(expected, abs=1e-5)


def test_a_table_of_frequencies_gets_a_draw_for_each_person(rng):
    values, counts = np.unique(rng.poisson(1.5, 5000), return_counts=True)
    found = fit(pd.DataFrame({"y": values, "w": counts}), "PO", "y ~ 1", weights="w").diagnostics()
    assert (found.residuals.n, found.verdict.fits, found.r2.cox_snell, found.r2.spearman) == (5000, True, 0, None)


def test_other_weights_shape_the_residuals_whatever_their_scale(rng):
    y = rng.normal(0, 2, 6000)
    weights = stats.norm.pdf(y) / stats.norm.pdf(y, scale=2)
    small, large = (fit(pd.DataFrame({"y": y, "w": k * weights}), "NO", "y ~ 1", weights="w") for k in (1, 1e3))
    assert small.diagnostics().residuals.variance == pytest.approx(1, abs=0.01)
    assert dict(small.diagnostics().residuals) == pytest.approx(dict(large.diagnostics().residuals), abs=1e-4)


def test_right_models_are_seldom_blamed(rng):
    blamed = 0
    for n in [30, 100, 400, 3000] * 25:
        x = rng.uniform(0, 3, n)
        rows = pd.DataFrame({"x": x, "g": rng.choice(list("ab"), n), "y": rng.poisson(np.exp(1 + np.sin(x)))})
        blamed += not fit(rows, "PO", "y ~ pb(x) + g").diagnostics().verdict.fits
    assert blamed <= 4


@pytest.mark.parametrize(
    ("family", "draw", "code", "advice"),
    [
        ("BCCGo", lambda rng, x: np.exp(x + 0.1 * rng.standard_t(4, x.size)), "heavy_tails", "try BCTo"),
        ("NO", lambda rng, x: x + rng.uniform(size=x.size), "light_tails", "try PE"),
        ("NO", lambda rng, x: x - rng.beta(2, 5, x.size), "skewed", "try SHASHo"),
        ("PO", lambda rng, x: rng.negative_binomial(5, 5 / (5 + np.exp(1 + x))), "overdispersed", "try NBI"),
        ("NO", lambda rng, x: rng.normal(np.sin(4 * x)), "mean_pattern", "use pb(x) in place of x for mu"),
        ("NO", lambda rng, x: rng.normal(x, 1 + x), "variance_pattern", "add pb(x) to the formula for sigma"),
        ("NO", lambda rng, x: x / 99 + rng.normal(size=x.size).round(), "waves", "mixture"),
    ],
)
def test_the_verdict_names_the_fault_and_a_remedy(rows, rng, family, draw, code, advice):
    model = fit(rows.assign(y=draw(rng, rows.x.to_numpy())), family)
    assert codes(model)[0] == code and advice in model.diagnostics().verdict.message


def test_a_column_that_the_model_lacks_can_be_checked(rows):
    rows["y"] *= np.where(rows.g == "a", 1.3, 1)
    model = fit(rows)
    assert codes(model) == [] and "add g to the formula for mu" in model.diagnostics(rows, by="g").verdict.message


def test_few_rows_get_no_verdict_and_leave_no_residual_of_their_own():
    model = fit(pd.DataFrame({"y": [1.0, 2.5, 7.0]}), "NO", "y ~ 1")
    assert (model.diagnostics().verdict.fits, model.stored.checked.stretches) == (None, [])


def test_rows_keep_their_index_and_other_rows_are_refused(rows):
    rows = rows.set_index(rows.index * 10)
    rows.loc[20, "x"] = np.nan
    model = lssfit.Model.from_json(fit(rows).to_json())
    assert model.fitted(rows).index[:3].tolist() == [0, 10, 30]
    for other in (rows[::-1], rows.assign(y=rows.y + 1), rows.drop(columns="x")):
        with pytest.raises(lssfit.DataError, match="the data that the model was fitted to"):
            model.fitted(other)


@pytest.mark.parametrize("name", ["TF", "SEP3", "NBI"])
def test_many_rows_get_the_residuals_that_each_would_get_alone(name):
    values = dict(zip(FAMILIES[name].parameters, POINTS[name][0], strict=True))
    rows = pd.DataFrame({"y": lssfit.distribution(name, **values).sample(40_000), "x": np.arange(40_000) % 7})
    model = fit(rows, name)
    scored, u = model.predict(rows), special.ndtr(model.fitted(rows).residual)
    step = np.exp(scored.log_density) * FAMILIES[name].support.whole
    assert ((u < scored.cdf + 1e-8) & (u > scored.cdf - step - 1e-8)).all()
    assert model.diagnostics().residuals.mean == pytest.approx(special.ndtri(u).mean(), abs=1e-7)


@pytest.mark.parametrize(("family", "repeats"), [("PO", 2), ("PO", 4), ("BI", 4), ("GA", 3)])
def test_shrinkage_by_random_effects_is_not_blamed(rng, family, repeats):
    person, x = np.arange(1200) // repeats, rng.normal(size=1200)
    eta = 0.3 * x + rng.normal(0, 0.7, 1200)[person]
    y = {"PO": rng.poisson(np.exp(1 + eta)), "BI": rng.binomial(1, special.expit(eta)), "GA": rng.gamma(4, np.exp(eta))}
    assert codes(fit(pd.DataFrame({"x": x, "id": person, "y": y[family]}), family, "y ~ x + random(id)")) == []


def test_a_surveys_whole_weights_are_not_taken_for_evidence(rows, rng):
    assert codes(fit(rows[:600].assign(w=rng.integers(50, 500, 600)), weights="w")) == []


@pytest.mark.parametrize(
    ("draw", "options", "advice"),
    [
        (lambda rng, own: rng.normal(0, 1 + (own.g == "a")), {"mu": "y ~ g", "sigma": "~ x"}, "add g to the formula"),
        (lambda rng, own: rng.normal(np.sin(6 * own.x)), {"mu": "y ~ pb(x, df = 1)"}, "raise the df"),
        (lambda rng, own: rng.binomial(10, 0.5, len(own)), {"family": "NBI"}, "try DPO"),
        (lambda rng, own: rng.gamma(5, size=len(own)), {}, "try BCTo"),
    ],
)
def test_the_remedy_suits_what_the_model_has(rows, rng, draw, options, advice):
    model = fit(rows.assign(y=draw(rng, rows)), **{"family": "NO"} | options)
    assert advice in model.diagnostics().verdict.message
