"""Covariances, term effects, confidence intervals and comparisons."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lssfit
from lssfit.families import FAMILIES
from lssfit.families.nesting import SPECIAL_CASES
from tests.engine.laws import POINTS


@pytest.fixture
def rows(rng):
    x, g = rng.uniform(1, 3, 400), rng.choice(list("abc"), 400)
    return pd.DataFrame({"x": x, "z": rng.normal(1e6, 1, 400), "g": g, "y": rng.normal(9 + np.log(x) + (g == "b"))})


def fit(rows, mu, family="NO", sigma=None, **options):
    return lssfit.fit(rows, family=family, formulas={"mu": mu} | ({"sigma": sigma} if sigma else {}), **options)


def test_a_linear_model_has_the_textbook_covariance_bands_and_intervals(rows):
    model, n = fit(rows, "y ~ log(x) + g"), len(rows)
    design = np.column_stack([np.ones(n), np.log(rows.x), rows.g == "b", rows.g == "c"])
    beta = np.linalg.lstsq(design, rows.y)[0]
    sigma, reach = np.std(rows.y - design @ beta), stats.t.ppf(0.95, n - 5)
    expected = sigma**2 * np.linalg.inv(design.T @ design)
    assert_allclose(model.covariance().loc["mu", "mu"], expected, rtol=1e-3)

    slope, levels = model.effects(0.9).terms
    centred = np.log(slope.x) - np.log(rows.x).mean()
    assert (slope.variable, slope.x[0], levels.x) == ("x", np.ceil(1000 * rows.x.min()) / 1000, ["a", "b", "c"])
    assert_allclose(slope.curves[0].upper, centred * beta[1] + reach * abs(centred) * expected[1, 1] ** 0.5, atol=1e-4)
    assert_allclose(np.diff(levels.curves[0].effect), [beta[2], beta[3] - beta[2]], atol=1e-6)

    new, at = model.predict([{"x": 2, "g": "b"}], quantiles=[0.9], confidence=0.9).iloc[0], [1, np.log(2), 1, 0]
    error = (at @ expected @ at) ** 0.5
    assert [new.mu_lower, new.mu_upper] == pytest.approx(at @ beta + reach * error * np.array([-1, 1]), abs=1e-4)
    error = (error**2 + (stats.norm.ppf(0.9) * sigma) ** 2 / (2 * n)) ** 0.5
    assert new["q0.9_upper"] - new["q0.9_lower"] == pytest.approx(2 * reach * error, rel=2e-3)


def test_the_terms_add_up_to_the_predictor(rows):
    model = fit(rows, "y ~ pb(x) + z * g")
    smooth, slope, levels, interaction = model.effects().terms
    grid = pd.DataFrame({"x": smooth.x, "z": slope.x, "g": "c"})
    (joint,) = [curve for curve in interaction.curves if curve.given == {"g": "c"}]
    total = np.sum([smooth.curves[0].effect, slope.curves[0].effect, joint.effect], axis=0) + levels.curves[0].effect[2]
    assert_allclose(model.predict(grid).mu, total + rows.y.mean(), atol=1e-4)


@pytest.mark.parametrize("family", ["GA", "NBI"])
def test_intervals_cover_as_often_as_they_say(rng, family):
    truth, covered = lssfit.distribution(family, mu=40 * np.exp(np.sin(2)), sigma=0.3), []
    for _ in range(150):
        x = rng.uniform(0, 3, 300)
        mean, shape = 40 * np.exp(np.sin(x)), 0.3**-2 if family == "GA" else 1 / 0.3
        y = rng.gamma(shape, mean / shape)
        rows = pd.DataFrame({"x": x, "y": y if family == "GA" else rng.poisson(y)})
        new = fit(rows, "y ~ pb(x)", family).predict([{"x": 2}], quantiles=[0.95], confidence=0.9).iloc[0]
        covered.append(
            [new.sigma_lower < 0.3 < new.sigma_upper, new["q0.95_lower"] <= truth.quantile(0.95) <= new["q0.95_upper"]]
        )
    assert_allclose(np.mean(covered, axis=0), 0.9, atol=0.07)


def test_random_effects_have_the_mixed_models_errors(rng):
    person = np.repeat(np.arange(40), 25)
    rows = pd.DataFrame({"person": person, "y": rng.normal(rng.normal(0, 2, 40)[person])})
    model = fit(rows, "y ~ random(person)")
    (own,) = model.effects().random_effects
    known, new = model.predict([{"person": 3}, {}], quantiles=[0.975], confidence=0.95).to_dict("records")
    design = np.column_stack([np.ones(1000), person[:, None] == np.arange(40)])
    inverse = np.linalg.inv(design.T @ design / known["sigma"] ** 2 + np.diag([0] + [own.sd**-2] * 40))
    assert_allclose(own.std_errors, np.sqrt(inverse.diagonal()[1:]), rtol=1e-2)
    assert own.sd_std_error == pytest.approx(own.sd / 80**0.5, rel=0.05)
    error = (design[75] @ inverse @ design[75]) ** 0.5
    assert known["mu_upper"] - known["mu"] == pytest.approx(1.96 * error, rel=0.01)
    error = (inverse[0, 0] + (1.96 * own.sd_std_error * own.sd / new["sd"]) ** 2) ** 0.5
    assert new["q0.975_upper"] - new["q0.975_lower"] == pytest.approx(2 * 1.96 * error, rel=0.03)


def test_a_shape_at_its_limit_has_no_interval_and_spoils_no_other(rows):
    rows["y"] = 9 + np.sin(np.arange(400.0))
    at_limit, plain = (
        fit(rows, "y ~ x", name).predict(rows[:1], quantiles=[0.9], confidence=0.95) for name in ("TF", "NO")
    )
    assert at_limit.nu_lower.isna().all()
    assert_allclose(at_limit[["q0.9_lower", "q0.9_upper"]], plain[["q0.9_lower", "q0.9_upper"]], rtol=1e-4)


@pytest.mark.parametrize(("small", "large"), SPECIAL_CASES)
def test_each_special_case_is_one(small, large):
    point, has_trials = POINTS[small][0], FAMILIES[small].law.has_trials
    values, trials = dict(zip(FAMILIES[small].parameters, point, strict=False)), point[-1] if has_trials else None
    case = SPECIAL_CASES[small, large]
    at_ends = {
        name for name, value in case.values.items() if not FAMILIES[large].parameters[name].domain.contains(value)
    }
    rest = {name: np.clip(value, 1e-9, 1e9) if name in at_ends else value for name, value in case.values.items()}
    shared = {case.renamed.get(name, name): value for name, value in values.items()}
    shared["mu"] = np.exp(shared["mu"]) if case.mu_is_log else shared["mu"]
    inner = lssfit.distribution(small, trials=trials, **values)
    outer = lssfit.distribution(large, trials=trials, **shared, **rest)
    y = inner.quantile([0.05, 0.4, 0.9])
    assert_allclose(outer.log_density(y), inner.log_density(y), atol=1e-6)
    assert case.boundary == bool(at_ends)


def test_a_comparison_ranks_and_tests_what_is_nested(rows):
    formulas = {"line": "y ~ x", "curve": "y ~ poly(x, 2) + g", "other": "y ~ z", "same": "y ~ I(x)", "by": "y ~ g:x"}
    models = {name: fit(rows, formula) for name, formula in formulas.items()}
    found = lssfit.compare(models, penalties=[2, 1000])
    assert found.best == ["curve", "line"] and found.models[0].gaic[0] == models["line"].summary.aic
    assert {(own.smaller, own.larger) for own in found.tests} == {
        (a, b) for a in ("line", "same") for b in ("curve", "by")
    }
    statistic = models["line"].summary.deviance - models["curve"].summary.deviance
    assert (found.tests[0].df, found.tests[0].p_value) == (3, pytest.approx(stats.chi2.sf(statistic, 3)))
    assert lssfit.compare(models).penalties == pytest.approx([2, 3, 4, np.log(400), 6])


def test_a_shape_at_the_end_of_its_range_halves_the_p_value(rows, rng):
    rows["y"] = rng.negative_binomial(8, 0.8, 400)
    models = {name: fit(rows, "y ~ x", name) for name in ("PO", "NBI", "DPO")}
    at_end, inside = lssfit.compare(models).tests
    assert at_end.p_value == pytest.approx(stats.chi2.sf(at_end.statistic, 1) / 2)
    assert inside.p_value == pytest.approx(stats.chi2.sf(inside.statistic, 1))


def test_other_links_and_offsets_are_not_nested(rows):
    small = fit(rows, "y ~ x", "GA")
    for large in (
        fit(rows, "y ~ x + g", "GA", links={"mu": "identity"}),
        fit(rows, "y ~ x + g + offset(log(x))", "GA"),
    ):
        assert lssfit.compare({"small": small, "large": large}).tests == []


def test_different_rows_and_measures_are_refused(rows):
    rows = rows.assign(y=rows.y.round(), gap=rows.x.where(rows.index > 0), w=1 + (rows.g == "a"), over=rows.y > 11)
    rounded = fit(rows, "y ~ x", resolution=1)
    assert lssfit.compare({"rounded": rounded, "count": fit(rows, "y ~ x", "PO")}).best[0] == "rounded"
    for other, cause in (
        (fit(rows, "y ~ gap", resolution=1), "400 and 399"),
        (fit(rows[::-1], "y ~ x", resolution=1), "different rows"),
        (fit(rows, "y ~ x", resolution=1, weights="w"), "weights"),
        (fit(rows, "log(y) ~ x"), "different scales"),
        (fit(rows, "y ~ x"), "different measures"),
        (fit(rows, "y ~ x", resolution=0.5), "different measures"),
        (fit(rows, "y ~ x", resolution=1, censoring={"right": "over"}), "different measures"),
    ):
        with pytest.raises(lssfit.DataError, match=cause):
            lssfit.compare({"rounded": rounded, "other": other})


@pytest.mark.parametrize(
    ("small", "large", "nested"),
    [
        ("x + I(x^2)", "poly(x, 3)", True),
        ("offset(log(x))", "log(x)", True),
        ("z", "pb(z) + g", True),
        ("0 + g", "g + x", True),
        ("x:g", "poly(x, 2):g", False),
        ("0 + x", "0 + ns(x, 3)", False),
        ("log(x)", "poly(x, 2)", False),
        ("pb(x)", "x + z + g + x:g", False),
    ],
)
def test_nesting_goes_by_what_the_terms_span(rows, small, large, nested):
    models = {"small": fit(rows, f"y ~ {small}"), "large": fit(rows, f"y ~ {large}")}
    assert [own.smaller for own in lssfit.compare(models).tests] == ["small"] * nested


def test_a_column_of_the_same_name_with_other_values_is_not_nested(rows):
    other = fit(rows.assign(x=rows.x.to_numpy()[::-1]), "y ~ x")
    assert lssfit.compare({"small": other, "large": fit(rows, "y ~ x + g")}).tests == []
    assert len(lssfit.compare({name: fit(rows, "y ~ x", name) for name in ("LOGNO", "BCCGo")}).tests) == 1
