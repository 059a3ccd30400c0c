"""Each estimator recovers a truth on which maximum likelihood fails."""

import json

import numpy as np
import pandas as pd
import pytest

import lssfit
from lssfit import DataError, FitError, SpecError

EVERYTHING = {"mu": "y ~ .", "sigma": "~ ."}


def fit(data, kind, formulas=EVERYTHING, family="NO", weights=None, **options):
    return lssfit.fit(data, family=family, formulas=formulas, weights=weights, estimator={"kind": kind, **options})


def estimates(model, parameter="mu"):
    return {own.name: own.estimate for own in model.summary.coefficients[parameter]}


def log_score(model, data):
    return -model.predict(data, extrapolate=True)["log_density"].mean()


def sparse(rows, columns, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, columns)), columns=[f"x{k}" for k in range(columns)])
    data["g"], data["h"] = rng.choice([*"abcd"], (2, rows))
    mu = 2 * data.x0 - 1.5 * data.x1 + 2 * (data.g == "c")
    return data.assign(y=mu + np.exp(0.6 * data.x2) * rng.normal(size=rows))


@pytest.mark.parametrize(
    ("kind", "options"), [("lasso", {}), ("lasso", {"tuning": "cross_validation"}), ("boosting", {})]
)
def test_selection_with_more_columns_than_rows(kind, options):
    data = sparse(250, 300, 0).assign(constant=7.0)
    with pytest.raises(DataError, match="lasso"):
        lssfit.fit(data, family="NO", formulas=EVERYTHING)
    model = fit(data, kind, **options)
    found, selected = estimates(model), model.summary.estimator.selected
    assert [found["x0"], found["x1"], found["g[c]"]] == pytest.approx([2, -1.5, 2], abs=0.6)
    assert "x2" in selected["sigma"]
    assert found["constant"] == 0
    assert all(found[f"g[{level}]"] for level in "bcd")
    assert model.summary.df == sum(np.count_nonzero([*estimates(model, own).values()]) for own in EVERYTHING) < 70
    assert {own.std_error for own in model.summary.coefficients["mu"]} == {None}
    assert log_score(model, sparse(2000, 300, 1).assign(constant=7.0)) < 1.419 + 0.3


def test_the_lasso_is_at_the_maximum_of_its_penalised_likelihood():
    data = sparse(400, 30, 2).drop(columns=["g", "h"])
    model = fit(data, "lasso", {"mu": "y ~ ."}, penalty=1.5, relax=False)
    x, beta = data.drop(columns="y"), np.array([*estimates(model).values()][1:])
    pulls = ((x - x.mean()) / x.std(ddof=0)).T @ (data.y - model.predict(data)["mu"])
    bound = np.abs(pulls[beta != 0]).mean()
    assert pulls[beta != 0].to_numpy() == pytest.approx(bound * np.sign(beta[beta != 0]), rel=1e-3)
    assert np.abs(pulls[beta == 0]).max() < bound
    assert bound / np.linalg.norm(data.y - model.predict(data)["mu"]) == pytest.approx(1.5, rel=1e-3)


@pytest.mark.parametrize(("kind", "options"), [("lasso", {"penalty": 2}), ("boosting", {"steps": 150}), ("robust", {})])
def test_whole_weights_are_repeated_rows(kind, options):
    data = sparse(200, 4, 3)
    counts = np.random.default_rng(0).integers(1, 4, 200)
    weighted, repeated = (
        fit(data.assign(w=counts), kind, weights="w", **options),
        fit(data.loc[data.index.repeat(counts)], kind, **options),
    )
    assert estimates(weighted) == pytest.approx(estimates(repeated), abs=0.01)


@pytest.mark.parametrize("kind", ["lasso", "boosting", "robust", "forest"])
def test_units_and_origins_change_nothing(kind):
    data = sparse(300, 4, 4)
    moved = data.assign(y=1e-6 * (data.y + 50), x0=1e9 + 1e3 * data.x0)
    expected = fit(data, kind).summary.deviance + 2 * 300 * np.log(1e-6)
    assert fit(moved, kind).summary.deviance == pytest.approx(expected, abs=3 if kind == "forest" else 0.05)


def test_boosting_tells_curves_from_lines_and_noise():
    rng = np.random.default_rng(6)
    data = pd.DataFrame(rng.uniform(-3, 3, (1000, 4)), columns=[*"abcd"])
    mu = np.exp(1 + np.sin(data.a) + 0.3 * data.b)
    data["y"] = rng.gamma(shape := np.exp(2 + 0.5 * data.c), mu / shape)
    terms = "~ pb(a) + pb(b) + pb(c) + pb(d)"
    model = fit(data, "boosting", {"mu": f"y {terms}", "sigma": terms}, "GA")
    importance = model.summary.estimator.importance
    assert set(list(importance["mu"])[:2]) == {"pb(a)", "pb(b)"}
    assert next(iter(importance["sigma"])) == "pb(c)"
    assert np.std(np.log(model.predict(data)["mu"] / mu)) < 0.06
    df = {own.name: own.df for own in model.summary.smooths["mu"]}
    assert df["pb(a)"] > 2 > df["pb(d)"]


@pytest.mark.parametrize("family", ["NO", "GA", "BCCGo", "PO", "NBI"])
def test_robust_fits_set_outliers_aside_and_agree_with_the_plain_fit_on_clean_rows(family):
    rng = np.random.default_rng(7)
    x = np.sort(rng.uniform(0, 4, 600))
    draws = {"NO": 5 + x / 2 + rng.normal(0, 0.5, 600), "PO": rng.poisson(np.exp(1 + x / 2))}
    draws["NBI"] = rng.negative_binomial(20, 20 / (20 + np.exp(1 + x / 2)))
    clean = pd.DataFrame({"x": x, "y": draws.get(family, rng.gamma(25, np.exp(1 + x / 2) / 25))})
    plain, formulas = lssfit.fit(clean, family=family, formulas={"mu": "y ~ x"}), {"mu": "y ~ x"}
    for name in plain.summary.coefficients:
        error = plain.summary.coefficients[name][-1].std_error
        assert estimates(fit(clean, "robust", formulas, family), name) == pytest.approx(
            estimates(plain, name), abs=error
        )
    dirty, spoilt = clean.copy(), np.arange(400, 600, 4)
    dirty.loc[spoilt, "y"] *= 8
    slope = plain.summary.coefficients["mu"][1]
    assert estimates(lssfit.fit(dirty, family=family, formulas=formulas))["x"] > slope.estimate + 1.5 * slope.std_error
    model = fit(dirty, "robust", formulas, family)
    assert estimates(model)["x"] == pytest.approx(slope.estimate, abs=slope.std_error)
    assert {*(spoilt + 1)} <= {*model.summary.estimator.set_aside}
    weights = model.fitted(dirty)["weight"].to_numpy()
    assert not weights[spoilt].any()
    assert np.mean(weights == 1) > 0.9


def test_a_robust_fit_keeps_rare_events():
    data = pd.DataFrame({"y": np.arange(2000) % 100 == 0}).astype(int)
    assert estimates(fit(data, "robust", {"mu": "y ~ 1"}, "PO"))["(Intercept)"] == pytest.approx(np.log(0.01), abs=1e-3)


def confounded(rows, strength, seed):
    rng = np.random.default_rng(seed)
    anchor, hidden = strength * rng.normal(size=rows), rng.normal(size=rows)
    x = anchor + hidden + 0.5 * rng.normal(size=rows)
    return pd.DataFrame({"a": anchor, "x": x, "y": 1 + x + 2 * hidden + 0.5 * rng.normal(size=rows)})


@pytest.mark.parametrize("gamma", [0, 0.3, 1, 20, 1e4])
def test_anchor_regression_of_a_normal_response_has_its_closed_form(gamma):
    data = confounded(500, 1, 8).assign(site=lambda own: np.where(own.a > 0.5, "north", "south"))
    anchors = np.column_stack([np.ones(500), data.a, data.site == "south"])
    change = np.eye(500) - (1 - np.sqrt(gamma)) * anchors @ np.linalg.pinv(anchors)
    expected = np.linalg.lstsq(change @ np.column_stack([np.ones(500), data.x]), change @ data.y)[0]
    model = fit(data, "anchor", {"mu": "y ~ ."}, anchors=["a", "site"], gamma=gamma)
    assert estimates(model)["x"] == pytest.approx(expected[1], abs=1e-4)
    assert model.predict(data)["z_score"].agg(["mean", "std"]).tolist() == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize("family", ["NO", "GA"])
def test_a_tuned_anchor_survives_a_shift(family):
    data, shifted = confounded(2000, 1, 9), confounded(2000, 5, 10)
    if family == "GA":
        data, shifted = (own.assign(y=np.exp(own.y / 5)) for own in (data, shifted))
    model = fit(data, "anchor", {"mu": "y ~ x"}, family, anchors=["a"])
    assert model.summary.estimator.chosen > 1
    assert log_score(model, shifted) < log_score(lssfit.fit(data, family=family, formulas={"mu": "y ~ x"}), shifted) - 1


def steps(rows, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(size=(rows, 4)), columns=[*"abcd"]).assign(g=rng.choice([*"pqr"], rows))
    mu, sigma = 4 * ((data.a > 0.5) & (data.g != "q")), np.where(data.b > 0.6, 2.0, 0.5)
    return data.assign(y=rng.normal(mu, sigma)), np.mean(np.log(sigma)) + 1.419


def test_a_forest_follows_steps_in_both_parameters_and_holds_no_response():
    (data, _), (fresh, oracle) = steps(1500, 11), steps(3000, 12)
    model = fit(data, "forest", {"mu": "y ~ ."})
    assert log_score(model, fresh) < oracle + 0.15
    assert log_score(lssfit.fit(data, family="NO", formulas=EVERYTHING), fresh) > oracle + 0.4
    importance = model.summary.estimator.importance
    assert list(importance["mu"])[:2] == ["a", "g"]
    assert next(iter(importance["sigma"])) == "b"
    assert model.summary.aic / 3000 == pytest.approx(log_score(model, fresh), abs=0.07)
    trees = json.loads(model.to_json())["predictors"]["mu"]["layout"]["codings"][0]
    assert trees["right"].count(0) < len(trees["roots"]) * 1500 * 0.632 / 7


def test_a_forest_on_noise_stays_constant():
    data = steps(500, 13)[0].assign(y=np.random.default_rng(1).poisson(0.4, 500))
    assert fit(data, "forest", {"mu": "y ~ ."}, "PO").predict(data)["mu"].std() < 0.03


KINDS = [("lasso", {}), ("boosting", {}), ("robust", {}), ("anchor", {"anchors": ["d"]}), ("forest", {"trees": 20})]


@pytest.mark.parametrize(("kind", "options"), KINDS)
@pytest.mark.parametrize("family", ["BCTo", "ZANBI", "BB"])
def test_any_family_is_stored_scored_and_diagnosed(kind, options, family):
    data, rng = steps(300, 14)[0].assign(n=20), np.random.default_rng(0)
    mean = np.exp(1 + 1.5 * data.a)
    draws = {"BCTo": mean * np.exp(0.2 * rng.standard_t(6, 300)), "ZANBI": rng.negative_binomial(3, 3 / (3 + mean))}
    data["y"] = draws.get(family, rng.binomial(20, rng.beta(mean, 6)))
    spec = {"formulas": {"mu": "y ~ a + g", "sigma": "~ b"}, "trials": "n" if family == "BB" else None}
    model = lssfit.fit(data, family=family, **spec, estimator={"kind": kind, **options})
    reopened = lssfit.Model.from_json(model.to_json())
    scored = reopened.predict(data, quantiles=[0.5], confidence=0.9)
    assert -2 * scored["log_density"].sum() == pytest.approx(model.summary.deviance)
    assert scored["mu_lower"].isna().all() == (kind != "robust")
    assert np.corrcoef(scored["mu"], mean)[0, 1] > 0.8
    assert reopened.diagnostics().residuals.variance == pytest.approx(1, abs=0.25)
    assert kind in str(model.summary) or kind == "forest"
    assert model.plot("terms-mu").panels


@pytest.mark.parametrize("into_the_next", [False, True])
def test_a_tree_that_leads_out_of_its_nodes_is_refused(into_the_next):
    document = json.loads(fit(steps(300, 15)[0], "forest", trees=20).to_json())
    trees = document["predictors"]["mu"]["layout"]["codings"][0]
    trees["right"][0] = trees["roots"][1] if into_the_next else 10**6
    with pytest.raises(DataError, match="not valid"):
        lssfit.Model.from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("kind", "formula", "options", "words"),
    [
        ("lasso", "y ~ pb(a)", {}, "ns"),
        ("boosting", "y ~ random(g)", {}, "factor"),
        ("lasso", "y ~ 0 + a", {}, "intercept"),
        ("robust", "y ~ fp(a)", {}, "fp"),
        ("robust", "y ~ a", {"resolution": 0.1}, "resolution"),
        ("forest", "y ~ 1", {}, "covariate"),
        ("forest", "y ~ a", {"mixture": {"components": 2}}, "mixture"),
    ],
)
def test_what_is_not_supported_says_so(kind, formula, options, words):
    with pytest.raises(SpecError, match=words) as caught:
        lssfit.fit(steps(50, 0)[0], family="NO", formulas={"mu": formula}, estimator={"kind": kind}, **options)
    assert caught.value.code == "unsupported"


def test_studies_of_likelihoods_refuse_an_estimator():
    data, given = steps(200, 0)[0], {"formulas": {"mu": "y ~ a"}, "estimator": {"kind": "lasso"}}
    for study in (
        lambda: lssfit.search_families(data, **given),
        lambda: lssfit.select(data, family="NO", scope={"mu": "~ a + b"}, **given),
        lambda: lssfit.term_tests(lssfit.fit(data, family="NO", **given), data),
    ):
        with pytest.raises(SpecError, match="maximum likelihood"):
            study()


def test_a_response_that_a_term_reproduces_is_unbounded():
    data = steps(100, 0)[0].assign(y=3.0)
    with pytest.raises(FitError, match="unbounded"):
        fit(data, "lasso")


def test_relaxing_removes_the_bias_of_strong_effects():
    data = sparse(250, 60, 5)
    plain, relaxed = (fit(data, "lasso", relax=own) for own in (False, True))
    assert estimates(plain)["x0"] < estimates(relaxed)["x0"] == pytest.approx(2, abs=0.1)
    assert log_score(relaxed, sparse(2000, 60, 6)) < log_score(plain, sparse(2000, 60, 6)) - 0.02


def test_boosting_is_not_held_up_by_correlated_terms():
    common, own, noise = np.random.default_rng(0).normal(size=(3, 400))
    data = pd.DataFrame({"a": common, "b": common + 0.15 * own, "y": own + 0.3 * noise})
    model = fit(data, "boosting", {"mu": "y ~ a + b"})
    assert model.summary.estimator.chosen < 500
    assert estimates(model)["b"] == pytest.approx(1 / 0.15, rel=0.05)


@pytest.mark.parametrize("options", [{"estimator": {"kind": "forest", "trees": 20}}, {}])
def test_sigma_takes_its_form_from_censored_rows(options):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=600)
    y = np.where(x > 0.5, 3, 1) * rng.normal(size=600)
    data = pd.DataFrame({"x": x, "y": np.minimum(y, 1.5), "beyond": y > 1.5})
    formulas = {"mu": "y ~ 1", "sigma": "~ x" if options else "~ tr(x)"}
    model = lssfit.fit(data, family="NO", formulas=formulas, censoring={"right": "beyond"}, **options)
    assert model.predict(data)["sigma"].groupby(x > 0.5).median().tolist() == pytest.approx([1, 3], rel=0.2)


@pytest.mark.parametrize("gamma", [0.3, 5])
def test_anchors_see_finely_rounded_rows_as_they_see_exact_ones(gamma):
    data = confounded(300, 1, 3).assign(y=lambda own: own.y.round(1))
    given = {
        "family": "NO",
        "formulas": {"mu": "y ~ x"},
        "estimator": {"kind": "anchor", "anchors": ["a"], "gamma": gamma},
    }
    exact = lssfit.fit(data, **given)
    coarse = lssfit.fit(data, **given, resolution=0.1, truncation={"lower": -40})
    for name in ("mu", "sigma"):
        assert estimates(coarse, name) == pytest.approx(estimates(exact, name), abs=2e-3)
