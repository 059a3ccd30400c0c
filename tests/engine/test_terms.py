"""Each term recovers a truth that a straight line, or pb(), would miss."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

import lssfit
from lssfit import DataError, SpecError

N = 1500


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def fit(data, mu, sigma="~ 1", family="NO", **options):
    return lssfit.fit(pd.DataFrame(data), family=family, formulas={"mu": mu, "sigma": sigma}, **options)


def mu_at(model, **columns):
    return model.predict(pd.DataFrame(columns))["mu"].to_numpy()


def error(model, data, truth):
    return float(np.sqrt(np.mean((mu_at(model, **data) - truth) ** 2)))


def estimates(model, parameter="mu"):
    return {own.name: own for own in model.summary.coefficients[parameter]}


@pytest.mark.parametrize("sign", [1, -1])
def test_pbm_is_monotone_where_pb_is_not(rng, sign):
    x = rng.uniform(0, 10, 400)
    truth = sign * 2 / (1 + np.exp(-4 * (x - 5)))
    data, grid = {"x": x, "y": truth + rng.normal(0, 0.4, x.size)}, np.linspace(x.min(), x.max(), 500)
    free, held = fit(data, "y ~ pb(x)"), fit(data, "y ~ pbm(x)")
    assert np.diff(sign * mu_at(free, x=grid)).min() < -1e-4
    assert np.diff(sign * mu_at(held, x=grid)).min() > -1e-12
    assert error(held, data, truth) < error(free, data, truth)


def test_pbm_against_the_trend_is_flat(rng):
    x = rng.uniform(0, 10, 300)
    data = {"x": x, "y": x + rng.normal(0, 0.3, x.size)}
    assert mu_at(fit(data, 'y ~ pbm(x, mono = "down")'), x=[1, 5, 9]) == pytest.approx(data["y"].mean())


def test_pbc_joins_the_last_hour_to_the_first(rng):
    hour = rng.integers(0, 24, N)
    truth = np.sin(2 * np.pi * hour / 24)
    data = {"hour": hour, "y": truth + rng.normal(0, 0.3, N)}
    model = fit(data, "y ~ pbc(hour)")
    assert mu_at(model, hour=[24, 23, -30.5]) == pytest.approx(mu_at(model, hour=[0, -1, 17.5]))
    assert mu_at(model, hour=[23, 0]) == pytest.approx([-0.26, 0], abs=0.06)
    assert model.summary.deviance == pytest.approx(fit(data, "y ~ pbc(hour, period = 24)").summary.deviance)


def test_cs_is_the_smoothing_spline_of_its_df(rng):
    x = np.linspace(0, 1, 120)
    y = np.sin(6 * x) + rng.normal(0, 0.3, x.size)
    df = np.trace(make_smoothing_spline(x, np.eye(x.size), lam=2e-3)(x)) - 2
    ours = mu_at(fit({"x": x, "y": y}, f"y ~ cs(x, df = {df})"), x=x)
    assert ours == pytest.approx(make_smoothing_spline(x, y, lam=2e-3)(x), abs=2e-3)
    assert fit({"x": x, "y": y}, "y ~ cs(x)").summary.df == pytest.approx(6, abs=1e-3)


def test_a_coefficient_varies_with_a_number(rng):
    data = {"x": rng.uniform(0, 6, N), "z": rng.normal(2, 1, N)}
    truth = 1 + data["z"] * np.sin(data["x"])
    data["y"] = truth + rng.normal(0, 0.5, N)
    assert (
        error(fit(data, "y ~ pb(x, by = z)"), data, truth) < 0.07 < 0.5 < error(fit(data, "y ~ pb(x) + z"), data, truth)
    )


@pytest.mark.parametrize("terms", ["pb(x, by = g)", "g + pvc(x, by = g)", "pb(x) + pb(x, by = g)"])
def test_each_level_has_its_own_curve(rng, terms):
    data = {"x": rng.uniform(0, 6, N), "g": rng.choice(["a", "b", "c"], N)}
    truth = np.select(
        [data["g"] == "a", data["g"] == "b"], [np.sin(data["x"]), 2 + data["x"] / 3], np.cos(2 * data["x"])
    )
    model = fit(data | {"y": truth + rng.normal(0, 0.3, N)}, f"y ~ {terms}")
    assert error(model, data, truth) < 0.06
    df = [own.df for own in model.summary.smooths["mu"] if own.name.endswith(("[b]", "[c]"))]
    assert df[0] < 3 < 6 < df[1]


def test_te_follows_a_surface_in_any_units(rng):
    data = {"x": rng.uniform(0, 3, N), "z": rng.uniform(0, 3, N)}
    truth = np.sin(data["x"] * data["z"] / 1.5)
    data["y"] = truth + rng.normal(0, 0.3, N)
    model = fit(data, "y ~ te(x, z)")
    assert error(model, data, truth) < 0.06 < 0.3 < error(fit(data, "y ~ pb(x) + pb(z)"), data, truth)
    moved = fit(data | {"x": 1e6 + 1e3 * data["x"], "z": data["z"] / 1e4}, "y ~ te(x, z)")
    assert moved.summary.deviance == pytest.approx(model.summary.deviance, abs=0.01)


def test_random_slopes_that_fan_out_give_the_population_its_spread(rng):
    person, week = np.repeat(np.arange(300), 8), np.tile(np.arange(8.0), 300)
    y = 10 + rng.normal(0, 0.5, 300)[person] + (1 + rng.normal(0, 0.6, 300))[person] * week + rng.normal(0, 0.3, 2400)
    model = fit({"person": person, "week": week, "y": y}, "y ~ random(person) + random(person, by = week)")
    slopes = model.summary.smooths["mu"][1]
    assert slopes.sd == pytest.approx(0.6, rel=0.12)
    assert slopes.pivot == pytest.approx(0, abs=0.3)
    newcomer = model.predict(pd.DataFrame({"person": [-1, -1], "week": [0, 7]}))
    assert newcomer["sd"].tolist() == pytest.approx([0.58, 4.24], rel=0.12)
    own = estimates(model)["week"]
    assert own.std_error == pytest.approx(0.6 / 300**0.5, rel=0.15)


def test_fp_finds_its_powers_and_has_no_standard_errors(rng):
    x, z = rng.uniform(0.2, 6, N), rng.normal(size=N)
    model = fit({"x": x, "z": z + x, "y": 3 / x + 0.2 * x**2 + z + x + rng.normal(0, 0.1, N)}, "y ~ fp(x) + z")
    found = estimates(model)
    assert [found[name].estimate for name in ("fp(x)[-1]", "fp(x)[2]", "z")] == pytest.approx([3, 0.2, 1], rel=0.02)
    assert found["fp(x)[2]"].std_error is None
    assert found["z"].std_error > 0
    assert model.summary.df == 7
    assert "at or below 0" in model.predict(pd.DataFrame({"x": [-1], "z": [0]}))["error"][0]


def test_lo_is_local_regression(rng):
    x = rng.uniform(0, 10, 500)
    y = np.sin(x) + rng.normal(0, 0.3, 500)

    def loess(at):
        distances = np.abs(x - at)
        weights = np.clip(1 - (distances / np.sort(distances)[149]) ** 3, 0, 1) ** 3
        return np.polyfit(x - at, y, 2, w=np.sqrt(weights))[-1]

    grid = np.linspace(0.1, 9.9, 25)
    model = fit({"x": x, "y": y}, "y ~ lo(x, span = 0.3)")
    assert mu_at(model, x=grid) == pytest.approx([loess(at) for at in grid], abs=0.02)
    assert 9 < model.summary.df < 14


def test_pcat_merges_the_levels_that_are_alike(rng):
    level = rng.integers(0, 12, N)
    x = level / 4 + rng.normal(size=N)
    data = {"g": [f"s{own:02}" for own in level], "x": x, "y": level % 3 + x + rng.normal(0, 1, N)}
    found = estimates(fit(data, "y ~ pcat(g) + x"))
    assert found["pcat(g)[s01|s04|s07|s10]"].estimate == pytest.approx(1, abs=0.15)
    assert found["pcat(g)[s02|s05|s08|s11]"].estimate == pytest.approx(2, abs=0.15)
    assert list(estimates(fit(data | {"y": rng.normal(size=N)}, "y ~ pcat(g)"))) == ["(Intercept)"]


def test_trees_find_steps_in_mu_and_sigma(rng):
    data = {"x": rng.uniform(size=N), "z": rng.uniform(size=N), "g": rng.choice(["a", "b", "c"], N)}
    truth = 3.0 * ((data["x"] > 0.5) & (data["g"] == "b"))
    data["y"] = truth + rng.normal(size=N) * np.where(data["z"] > 0.3, 1, 0.3)
    model = fit(data, "y ~ tr(~ x + z + g)", "~ tr(x, z, g)")
    assert error(model, data, truth) < 0.2
    _, step = model.summary.coefficients["sigma"]
    assert step.name.startswith("tr(x, z, g)[z > 0.")
    assert step.estimate == pytest.approx(-np.log(0.3), abs=0.15)
    assert len(model.summary.coefficients["mu"]) <= 4


@pytest.mark.parametrize("term", ["nn(x, z)", "lo(x, z, span = 0.15)"])
def test_a_surface_in_the_mean_of_counts(rng, term):
    data = {"x": rng.uniform(-2, 2, N), "z": rng.uniform(-2, 2, N)}
    truth = np.exp(2 + np.tanh(data["x"] + data["z"]) - np.tanh(data["x"] - data["z"] + 1) / 2)
    data["y"] = rng.poisson(truth)
    assert error(fit(data, f"y ~ {term}", family="NBI"), data, truth) < 0.7
    assert error(fit(data, "y ~ x + z", family="NBI"), data, truth) > 2


TERMS = [
    "pbm(x)",
    "pbc(x)",
    "cs(x)",
    "scs(log(x))",
    "pb(x, by = z)",
    "pb(x, by = g)",
    "te(x, z)",
    "random(g) + random(g, by = z)",
    "fp(x, 1)",
    "lo(x)",
    "pcat(g)",
    "tr(x, z, g)",
    "nn(x, g, size = 2)",
]


@pytest.fixture(scope="module")
def costs():
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"x": rng.uniform(1, 5, 500), "z": rng.normal(size=500), "g": rng.choice([*"abcde"], 500)})
    shape = np.exp(1 + 0.5 * data.x)
    return data.assign(y=rng.gamma(shape, np.exp(np.sqrt(data.x) + (data.g > "b") + 0.2 * data.z) / shape))


@pytest.mark.parametrize("term", TERMS)
def test_a_term_on_both_parameters_is_stored_scored_and_drawn(costs, term):
    model = fit(costs, f"y ~ {term}", f"~ {term}", "GA")
    reopened = lssfit.Model.from_json(model.to_json())
    scored = reopened.predict(costs, confidence=0.95)
    assert -2 * scored["log_density"].sum() == pytest.approx(model.summary.deviance)
    assert reopened.predict(costs[7:8])["mu"].item() == scored["mu"][7]
    assert scored.filter(like="mu_lower").isna().all(axis=None) == term.startswith(("fp", "lo", "pcat", "tr", "nn"))
    listed = sum(map(len, model.summary.coefficients.values()))
    assert model.summary.df == pytest.approx(listed + sum(s.df for own in model.summary.smooths.values() for s in own))
    assert model.effects().terms
    assert model.plot("terms-mu").panels


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("te(x)", "te\\(x, z\\)"),
        ("te(x, x)", "wrong arguments"),
        ("fp(x, npoly = 4)", "from 1 to 3"),
        ('pbm(x, mono = "sideways")', '"up" or "down"'),
        ("pb(x):g", "by = "),
        ("pb(x, by = w)", "no column 'w'"),
        ("lo(g)", "must hold numbers"),
        ("pb(x, by = y)", "response"),
    ],
)
def test_a_wrong_term_is_refused_by_name(costs, term, words):
    with pytest.raises((SpecError, DataError), match=words):
        fit(costs, f"y ~ {term}")


def test_a_mixture_takes_splines_but_no_adaptive_term(costs):
    with pytest.raises(SpecError, match="mixture cannot have 'fp"):
        fit(costs, "y ~ fp(x)", mixture={"components": 2})
    model = fit(costs, "y ~ pbc(z) + cs(x)", family="LOGNO", mixture={"components": 2, "varying": {"mu": "~ 1"}})
    assert np.diff([own.coefficients["mu"][0].estimate for own in model.summary.components]) == pytest.approx(
        1, abs=0.15
    )


def test_a_network_does_not_reproduce_a_tiny_sample(rng):
    x, z = rng.uniform(size=(2, 14))
    assert fit({"x": x, "z": z, "y": 9 * x + rng.normal(size=14)}, "y ~ nn(x, z)").summary.df < 7


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_places_its_first_split_as_well_as_its_last(seed):
    a, b, noise = np.random.default_rng(seed).uniform(-1, 1, (3, N))
    truth = 2.0 * ((a > 0) & (b > 0.3))
    assert error(fit({"a": a, "b": b, "y": truth + noise}, "y ~ tr(a, b)"), {"a": a, "b": b}, truth) < 0.08
