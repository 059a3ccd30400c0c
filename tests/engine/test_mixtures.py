"""Mixtures, against likelihoods and integrals that are written out with SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import lssfit
from lssfit.examples import liver
from lssfit.families import FAMILIES
from lssfit.families.binomial import Multinomial
from tests.engine.laws import POINTS

MASS = {"components": 2, "varying": {"mu": "~ 1"}}


@pytest.fixture
def rows(rng):
    person = np.arange(600) // 4
    z = rng.normal(size=150)[person]
    upper, x = rng.uniform(size=150)[person] < special.expit(z - 0.5), rng.uniform(1, 3, 600)
    y = rng.normal(5 + x + upper * (1 + x / 2), 0.6 + 0.3 * upper)
    return pd.DataFrame(
        {"person": person, "x": x, "z": z, "y": y, "w": rng.integers(1, 4, 600), "site": np.arange(600) % 7}
    )


def fit(rows, mixture, mu="y ~ x", family="NO", **options):
    return lssfit.fit(rows, family=family, formulas={"mu": mu}, mixture=mixture, **options)


def second_differences(function, at, steps):
    moves = np.diag(steps)
    changes = [
        [function(at + a + b) - function(at + a - b) - function(at - a + b) + function(at - a - b) for a in moves]
        for b in moves
    ]
    return np.array(changes) / np.outer(2 * steps, 2 * steps)


def assert_is_the_maximum(model, log_likelihood):
    """`log_likelihood` takes the coefficients in the order of the model's covariance. Returns that, by differences."""
    summary, covariance = model.summary, model.covariance()
    listed = {(name, own.name): own for name, each in summary.coefficients.items() for own in each}
    for k, component in enumerate(summary.components, 1):
        every = component.coefficients | {"weight": component.mixing}
        listed |= {(f"{name}[{k}]", own.name): own for name, each in every.items() for own in each}
    at, errors = np.array([[listed[key].estimate, listed[key].std_error] for key in covariance.index]).T
    assert (-2 * log_likelihood(at), summary.df) == (pytest.approx(summary.deviance, abs=1e-6), at.size)
    assert -optimize.minimize(lambda own: -log_likelihood(own), at).fun < log_likelihood(at) + 1e-4
    expected = np.linalg.inv(-second_differences(log_likelihood, at, errors / 100))
    assert_allclose(covariance / np.outer(errors, errors), expected / np.outer(errors, errors), atol=3e-3)
    assert_allclose(errors, np.sqrt(np.diag(covariance)))
    return expected


def test_mass_points_with_weights_and_their_contrast(rows):
    model = fit(rows, MASS, weights="w")

    def log_likelihood(at):
        low, slope, scale, high, odds = at
        parts = [stats.norm.pdf(rows.y, a + slope * rows.x, np.exp(scale)) for a in (low, high)]
        return rows.w @ np.log(special.softmax([0, odds]) @ parts)

    expected, (first, second) = assert_is_the_maximum(model, log_likelihood), model.summary.components
    (contrast,), difference = second.contrasts["mu"], np.array([-1, 0, 0, 1, 0])
    assert contrast.estimate == pytest.approx(
        second.coefficients["mu"][0].estimate - first.coefficients["mu"][0].estimate
    )
    assert contrast.std_error == pytest.approx((difference @ expected @ difference) ** 0.5, rel=1e-2)
    assert first.weight_std_error == pytest.approx(first.weight * second.weight * expected[4, 4] ** 0.5, rel=1e-2)


def test_groups_with_covariates_in_their_weights_and_censored_rows(rows):
    rows = rows.assign(over=rows.y > 10, y=rows.y.clip(upper=10))
    model = fit(rows, {"components": 2, "group": "person", "mixing": "~ z"}, censoring={"right": "over"})

    def joint(at):
        laws = [stats.norm(a + b * rows.x, np.exp(c)) for a, b, c in (at[:3], at[3:6])]
        logs = [np.bincount(rows.person, np.where(rows.over, own.logsf(10), own.logpdf(rows.y))) for own in laws]
        return logs + special.log_softmax([np.zeros(150), at[6] + at[7] * rows.z[::4]], axis=0)

    assert_is_the_maximum(model, lambda at: special.logsumexp(joint(at), axis=0).sum())
    at = [
        own.estimate
        for part in model.summary.components
        for each in (*part.coefficients.values(), part.mixing)
        for own in each
    ]
    for scored in (model.fitted(rows), model.predict(rows)):
        assert_allclose(scored["posterior[2]"], special.softmax(joint(at), axis=0)[1][rows.person], atol=1e-9)


def test_slopes_that_differ_about_a_shared_intercept(rows):
    model = fit(rows, {"components": 2, "varying": {"mu": "~ 0 + x", "sigma": "~ 1"}})

    def log_likelihood(at):
        parts = [stats.norm.pdf(rows.y, at[0] + b * rows.x, np.exp(c)) for b, c in (at[1:3], at[3:5])]
        return np.log(special.softmax([0, at[5]]) @ parts).sum()

    assert_is_the_maximum(model, log_likelihood)


@pytest.mark.parametrize("families", [["NO", "GA"], ["GA", "NO"]])
def test_unlike_families_find_their_places_and_one_may_lack_some_rows(rng, families):
    rows = pd.DataFrame({"y": np.concatenate([rng.normal(0.5, 1, 300), rng.gamma(6, 1.5, 300)])})
    model = lssfit.fit(rows, formulas={"mu": "y ~ 1"}, mixture={"components": 2, "families": families})

    def log_likelihood(at):
        gamma = stats.gamma.pdf(rows.y, np.exp(-2 * at[3]), scale=np.exp(at[2] + 2 * at[3]))
        return np.log(special.softmax([0, at[4]]) @ [stats.norm.pdf(rows.y, at[0], np.exp(at[1])), gamma]).sum()

    assert_is_the_maximum(model, log_likelihood)
    assert lssfit.Model.from_json(model.to_json()).predict([{"y": -1}])["posterior[1]"][0] == 1


@pytest.mark.parametrize("effect", ["person", "site"])
def test_random_effects_within_and_across_groups_have_the_observed_information(rows, rng, effect):
    rows = rows[:120].assign(y=lambda own: own.y + rng.normal(0, 0.5, 150)[own[effect]])
    model = fit(rows, MASS | {"group": "person"}, f"y ~ random({effect})")
    (random,), (first, second) = model.effects().random_effects, model.summary.components
    known = [
        first.coefficients["mu"][0],
        second.coefficients["mu"][0],
        model.summary.coefficients["sigma"][0],
        second.mixing[0],
    ]

    def penalised(at):
        logs = [
            np.bincount(rows.person, stats.norm.logpdf(rows.y, a + at[4:][rows[effect]], np.exp(at[2]))) for a in at[:2]
        ]
        return special.logsumexp(logs + special.log_softmax([0, at[3]])[:, None], axis=0).sum() - at[4:] @ at[4:] / (
            2 * random.sd**2
        )

    at, errors = (
        np.array([own.estimate for own in known] + random.effects),
        np.array([own.std_error for own in known] + random.std_errors),
    )
    assert_allclose(
        errors, np.sqrt(np.diag(np.linalg.inv(-second_differences(penalised, at, errors / 100)))), rtol=1e-2
    )


def test_each_component_has_its_own_curve(rng):
    x, upper = rng.uniform(0, 3, 1500), rng.uniform(size=1500) < 0.4
    model = fit(
        pd.DataFrame({"x": x, "y": rng.normal(np.where(upper, 2 + np.cos(3 * x), np.sin(x) - 1), 0.3)}),
        {"components": 2},
        "y ~ pb(x)",
    )
    grid = np.linspace(0.2, 2.8, 9)
    assert_allclose(
        model.predict(pd.DataFrame({"x": grid}))[["mu[1]", "mu[2]"]].T,
        [np.sin(grid) - 1, 2 + np.cos(3 * grid)],
        atol=0.12,
    )
    assert [own.parameter for own in model.effects().terms] == ["mu[1]", "mu[2]"] and model.diagnostics().verdict.fits


@pytest.mark.parametrize("count", [400, 30_000])
def test_lines_that_cross_are_found(rng, count):
    x = rng.uniform(-1, 1, count)
    model = fit(pd.DataFrame({"x": x, "y": rng.normal(x * rng.choice([-2, 0, 2], count), 0.25)}), {"components": 3})
    assert sorted(own.coefficients["mu"][1].estimate for own in model.summary.components) == pytest.approx(
        [-2, 0, 2], abs=0.15
    )


def test_the_answer_does_not_depend_on_units_the_rows_order_or_the_seed(rows):
    plain = fit(rows, {"components": 2}).summary
    moved = fit(rows.assign(y=1e-7 * rows.y + 0.01, x=rows.x + 1e7)[::-1], {"components": 2}, seed=5).summary
    assert moved.deviance == pytest.approx(plain.deviance + 1200 * np.log(1e-7), abs=1e-3)
    assert moved.components[0].weight == pytest.approx(plain.components[0].weight, abs=1e-3)


def test_a_heap_of_ties_is_no_component(rng):
    y = np.concatenate([rng.normal(120, 8, 120), rng.normal(155, 14, 80), np.full(12, 180)]).round()
    model = fit(pd.DataFrame({"y": y}), {"components": 2}, "y ~ 1")
    assert model.predict([{}])[["sigma[1]", "sigma[2]"]].min(axis=None) > 5
    with pytest.raises(lssfit.FitError, match="collapsed"):
        fit(pd.DataFrame({"y": [*[0.0] * 40, *rng.normal(9, 1, 40)]}), {"components": 2, "starts": 1}, "y ~ 1")


def test_a_component_too_many_is_said_to_be(rng):
    model = fit(pd.DataFrame({"y": rng.binomial(12, 0.5, 300)}), {"components": 2}, "y ~ 1", "PO")
    assert "component_redundant" in [own.code for own in model.summary.warnings]


@pytest.mark.parametrize(
    "name", [n for n, own in FAMILIES.items() if not (own.same_as or isinstance(own.law, Multinomial))]
)
def test_every_family_mixes(name):
    family, point = FAMILIES[name], POINTS[name][0]
    values, trials = dict(zip(family.parameters, point, strict=False)), point[-1] if family.law.has_trials else None
    free = next(key for key, own in family.parameters.items() if own.estimated)
    line = family.parameters[free].domain.to_line
    members = [
        lssfit.distribution(
            name, trials=trials, **values | {free: float(line.inverse(line.apply(values[free]) + shift))}
        )
        for shift in (0, 0.7)
    ]
    rows = pd.DataFrame(
        {
            "y": np.concatenate([own.sample(100, k) for k, own in enumerate(members)]),
            "n": trials or 1,
            "id": np.arange(200) // 10,
        }
    )
    fixed = {key: value for key, value in values.items() if key != free}
    model = fit(
        rows, {"components": 2, "group": "id", "starts": 2}, "y ~ 1", name, fixed=fixed, trials="n" if trials else None
    )
    truth = special.logsumexp([np.bincount(rows.id, own.log_density(rows.y)) for own in members], b=0.5, axis=0).sum()
    assert model.summary.deviance < -2 * truth + 1e-3
    median = model.predict([{"n": trials}], quantiles=[0.5])["q0.5"][0]
    assert model.predict([{"n": trials}], cdf_at=[median]).filter(like="cdf_at").iloc[0, 0] > 0.5 - 1e-9


def test_predictions_are_the_mixtures_own(rows):
    model = fit(rows, {"components": 2, "mixing": "~ z"})
    new = model.predict([{"x": 2, "z": 0.3, "y": 40}], quantiles=[1e-6, 0.55, 0.99], confidence=0.95).iloc[0]
    weights, means, sds = (new[[f"{name}[1]", f"{name}[2]"]].to_numpy(float) for name in ("weight", "mu", "sigma"))
    assert [weights @ stats.norm.cdf(new[f"q{p}"], means, sds) for p in (1e-6, 0.55, 0.99)] == pytest.approx(
        [1e-6, 0.55, 0.99]
    )
    assert new.sd**2 == pytest.approx(weights @ (sds**2 + means**2) - (weights @ means) ** 2)
    assert new.z_score == pytest.approx(
        -special.ndtri_exp(special.logsumexp(stats.norm.logsf(40, means, sds), b=weights))
    )
    assert new["weight[1]_lower"] == pytest.approx(1 - new["weight[2]_upper"]) and new["q0.55_lower"] < new["q0.55"]


def test_a_new_patients_readings_share_their_unknown_effect():
    model = fit(liver(), MASS | {"group": "patient"}, "log(speed) ~ random(patient)")
    readings = [{"patient": "new", "speed": speed} for speed in (1.4, 1.5, 1.3, 1.6, 1.45, 1.35)]
    scored, sd = model.predict([*readings, {"speed": 1.4}, {"patient": "new"}]), model.effects().random_effects[0].sd

    def posterior(speeds):
        def joint(effect, k):
            return stats.norm.pdf(
                np.log(speeds), scored[f"mu[{k}]"][0] + effect, scored["sigma[1]"][0]
            ).prod() * stats.norm.pdf(effect, 0, sd)

        both = [scored[f"weight[{k}]"][0] * integrate.quad(joint, -10 * sd, 10 * sd, args=(k,))[0] for k in (1, 2)]
        return both[1] / sum(both)

    expected = [posterior([own["speed"] for own in readings])] * 6 + [posterior([1.4]), np.nan]
    assert_allclose(scored["posterior[2]"], expected, rtol=1e-6)


def test_stages_follow_the_cut_offs_and_the_table_counts_them():
    rows, posterior = liver(), {"cutoffs": [0.2, 0.8], "labels": ["low", "unsure", "high"]}
    staging = {"measurement": {"cutoffs": [1.3, 1.8], "labels": ["F0", "F2", "F4"]}, "posterior": posterior}
    model = fit(rows, MASS, "log(speed) ~ age + depth")
    staged = model.predict(rows, staging=staging)
    assert (
        staged.measurement_stage.tolist()
        == pd.cut(rows.speed, [0, 1.3, 1.8, 9], right=False, labels=["F0", "F2", "F4"]).tolist()
    )
    expected = pd.crosstab(staged.measurement_stage, staged.posterior_stage)[posterior["labels"]].to_numpy().tolist()
    rows["stage"] = staged.measurement_stage
    for table, figure in (
        model.cross_stages(rows, **staging),
        model.cross_stages(rows, column="stage", posterior=posterior),
    ):
        assert [own.counts for own in table.rows] == expected
        drawn = [y for own in figure.panels[0].layers if own.kind == "points" for y in own.y]
        assert_allclose(sorted(drawn), sorted(staged["posterior[2]"]))
    whole, *parts = (own.y for own in model.plot("components", rows).panels[0].layers if own.role == "model")
    assert_allclose(np.sum(parts, axis=0), whole)
    assert "log(weight[2] / weight[1])" in model.report(rows)


@pytest.mark.parametrize(
    ("mixture", "cause"),
    [
        ({"components": 2, "families": ["NO"]}, "2 `families`"),
        ({"components": 2, "families": ["GA", "GA"]}, "must be one of"),
        ({"components": 2, "families": ["NO", "PO"]}, "cannot be mixed"),
        (MASS | {"families": ["NO", "GA"]}, "cannot share"),
        ({"components": 2, "varying": {"mu": "~ z"}}, "'z', which the formula for mu lacks"),
        ({"components": 2, "varying": {"nu": "~ 1"}}, "'nu'"),
        ({"components": 2, "varying": {}}, "Nothing differs"),
        ({"components": 2, "mixing": "~ y"}, "response"),
        ({"components": 2, "mixing": "~ random(site)"}, "use `group`"),
        ({"components": 2, "group": "persn"}, "'person'"),
        ({"components": 2, "group": "person", "mixing": "~ x"}, "Row 1 .* differ in 'x'"),
        ({"components": 11}, "10"),
    ],
)
def test_what_cannot_be_mixed_is_named(rows, mixture, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        fit(rows, mixture)


@pytest.mark.parametrize(
    "classes",
    [[(0, 1, 15), (100, 10, 100)], [(0, 1, 15), (30, 1, 200), (60, 12, 100)], [(10, 0.4, 7), (21, 2, 72), (33, 1, 3)]],
    ids=str,
)
def test_a_small_narrow_class_that_stands_apart_is_kept(rng, classes):
    model = fit(
        pd.DataFrame({"y": np.concatenate([rng.normal(*own) for own in classes])}),
        {"components": len(classes)},
        "y ~ 1",
    )
    assert [own.weight * model.summary.n for own in model.summary.components] == pytest.approx(
        [n for *_, n in classes], rel=0.05, abs=1
    )


def test_a_component_more_is_never_worse(rng):
    rows = pd.DataFrame({"y": np.concatenate([rng.normal(4.3, 0.37, 90), rng.normal(6.2, 0.52, 65)])})
    found = lssfit.search_components(rows, family="NO", formulas={"mu": "y ~ 1"}, components=[2, 4])
    assert (np.diff(found.table.deviance) < 1).all() and found.table.index[:2].tolist() == [2, 3]
    assert {own.code for own in found.failures.values()} <= {"collapsed_component"}


def test_a_class_that_is_nearly_all_censored_is_said_to_be(rng):
    y = np.concatenate([rng.lognormal(0, 0.4, 300), rng.lognormal(2, 0.3, 200)])
    rows = pd.DataFrame({"y": np.minimum(y, 3.5), "over": y > 3.5})
    model = fit(rows, {"components": 2}, "y ~ 1", "LOGNO", censoring={"right": "over"})
    assert "component_censored" in [own.code for own in model.summary.warnings]
