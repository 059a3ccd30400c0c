"""Cross-validation, against fits and scores that are done by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import lssfit
from lssfit.families import FAMILIES
from lssfit.model.blend import Blend
from lssfit.model.distribution import Single
from lssfit.numerics.tails import cdf_of
from lssfit.studies.validation.crps import crps
from tests.engine.laws import POINTS


@pytest.fixture
def rows(rng):
    x = rng.uniform(0, 3, 600)
    return pd.DataFrame(
        {
            "x": x,
            "g": rng.choice(list("uv"), 600),
            "y": rng.gamma(9, np.exp(np.sin(2 * x)) / 9),
            "fold": np.arange(600) % 3,
        }
    )


def model(name, mu="y ~ x", family="NO", **options):
    return {"name": name, "model": {"family": family, "formulas": {"mu": mu}, **options}}


def test_each_fold_is_a_fit_to_the_others_with_its_own_knots_and_smoothing(rows, rng):
    rows["w"] = rng.uniform(0.5, 2, 600)
    candidate = model("smooth", "y ~ pb(x)", weights="w")
    found = lssfit.validate(rows, candidates=[candidate], folds="fold", level=0.8)
    for k, fold in enumerate(found.result.candidates[0].folds):
        test = rows[rows.fold == k]
        own = lssfit.fit(rows[rows.fold != k], **candidate["model"]).predict(test, extrapolate=True)
        z, errors = own.z_score, test.y - own["mean"]
        by_row = [
            errors**2,
            errors.abs(),
            -own.log_density,
            own.sd * (z * (2 * own.cdf - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5),
            z.abs() < stats.norm.ppf(0.9),
        ]
        expected = np.average(by_row, weights=test.w, axis=1)
        assert_allclose([fold.rmse**2, fold.mae, fold.log_score, fold.crps, fold.coverage], expected, rtol=2e-3)
        assert fold.r2 == pytest.approx(1 - expected[0] / np.cov(test.y, aweights=test.w, ddof=0), abs=1e-3)
        apart = lssfit.validate(rows[rows.fold != k], test_data=test, candidates=[candidate]).result.candidates[0]
        assert apart.deviance == pytest.approx(-2 * test.w @ own.log_density)
    assert found.table.deviance["smooth"] == pytest.approx(
        sum(own.deviance for own in found.result.candidates[0].folds)
    )


@pytest.mark.usefixtures("quiet_floats")
@pytest.mark.parametrize("name", [name for name, own in FAMILIES.items() if not own.same_as])
def test_the_crps_of_every_family(name):
    law, theta = FAMILIES[name].law, [np.array([[float(own)]]) for own in POINTS[name][0]]
    p, y = (np.arange(4000) + 0.5) / 4000, law.quantile(np.array([[0.1, 0.5, 0.97]]), *theta)[0]
    if law.support.whole:
        counts = np.arange(
            law.quantile(np.array([[1e-9]]), *theta).item(), law.quantile(np.array([[0.9999]]), *theta).item() + 1
        )
        expected = ((cdf_of(*Single(law, theta).log_tails(counts[None])) - (counts >= y[:, None])) ** 2).sum(axis=1)
    else:
        quantiles = law.quantile(p[None], *theta)
        expected = 2 * (((y[:, None] < quantiles) - p) * (quantiles - y[:, None])).mean(axis=1)
    assert_allclose(crps(Single(law, theta), law.support, y), expected, rtol=5e-3)


@pytest.mark.usefixtures("quiet_floats")
def test_the_crps_of_two_far_peaks_and_of_a_wide_count():
    law = FAMILIES["NO"].law
    peaks = Blend(
        [Single(law, [np.array([[mu]]), np.ones((1, 1))]) for mu in (0.0, 12.0)],
        list(np.log([[[0.3]], [[0.7]]])),
        law.support,
    )
    expected = integrate.quad(lambda x: (stats.norm.cdf(x, [0, 12]) @ [0.3, 0.7] - (x >= 1)) ** 2, -9, 21, points=[1])[
        0
    ]
    assert crps(peaks, law.support, np.ones(1)) == pytest.approx(expected, rel=0.02)
    law, counts = FAMILIES["PO"].law, np.arange(20_000)
    expected = ((stats.poisson.cdf(counts, 9000) - (counts >= 9100)) ** 2).sum()
    assert crps(Single(law, [np.array([[9000.0]])]), law.support, np.array([9100.0])) == pytest.approx(
        expected, rel=2e-3
    )


def test_groups_stop_the_leak_of_repeated_rows(rng):
    rows = pd.DataFrame({"id": np.arange(80), "x": rng.normal(size=80), "y": rng.normal(size=80)})
    rows, candidates = (
        rows.loc[rows.index.repeat(12)],
        [model("effects", "y ~ random(id)"), {"name": "tree", "learner": "cart", "formula": "y ~ x"}],
    )
    rows["y"] += rng.normal(0, 0.3, len(rows))
    leaky, grouped = (lssfit.validate(rows, candidates=candidates, folds=4, group=own).table for own in (None, "id"))
    assert (leaky.r2 > 0.4).all() and (grouped.r2 < 0.02).all() and grouped.coverage["effects"] > 0.88


def test_a_level_that_training_lacks_is_left_out_for_all(rows):
    rows["rare"], rows["flag"] = np.where(rows.index == 0, "once", rows.g), np.where(rows.index == 1, "yes", "no")
    candidates = [
        model("plain"),
        model("rare", "y ~ x + rare"),
        {"name": "tree", "learner": "cart", "formula": "y ~ x + flag"},
    ]
    found = lssfit.validate(rows, candidates=candidates, folds="fold").result
    assert [dict(own) for own in found.unscored] == [{"code": "unknown_level", "rows": 2}]
    assert [[fold.n for fold in own.folds] for own in found.candidates] == [[199, 199, 200]] * 3


def test_repeats_differ_and_the_answer_does_not_depend_on_the_cores(rows):
    options = {"candidates": [model("gamma", "y ~ pb(x)", "GA")], "folds": 5, "repeats": 3}
    found = lssfit.validate(rows, **options)
    folds = found.result.candidates[0].folds
    assert [own.n for own in folds] == [120] * 15 and len({own.rmse for own in folds}) == 15
    assert lssfit.validate(rows, **options, cores=2).result == found.result
    points = next(own for own in found.plot().panels[0].layers if own.kind == "points")
    assert points.y == [own.rmse for own in folds] and found.plot().image("svg")


@pytest.mark.parametrize("learner", ["cart", "random_forest", "gradient_boosting", "svm"])
def test_a_learner_finds_a_curve_and_is_not_fooled_by_noise(rows, rng, learner):
    rows["noise"] = rng.normal(1e6, 1e3, 600)
    curve, nothing = (
        lssfit.validate(
            rows, candidates=[{"name": "it", "learner": learner, "formula": f"{y} ~ x + g"}], folds=2
        ).result.candidates[0]
        for y in ("y", "noise")
    )
    assert curve.r2 > 0.6 and nothing.r2 > -0.05 and curve.log_score is None and curve.folds[0].tuning


def test_counts_are_covered_as_often_as_asked_and_censored_rows_have_a_log_score_only(rows, rng):
    rows["n"], rows["over"] = rng.poisson(0.8, 600), rows.y > 2
    assert lssfit.validate(rows, candidates=[model("po", "n ~ 1", "PO")], level=0.5).table.coverage[
        "po"
    ] == pytest.approx(0.5, abs=0.04)
    censored = lssfit.validate(rows, candidates=[model("ga", family="GA", censoring={"right": "over"})]).table
    assert censored.notna().any().pipe(lambda own: own.index[own].tolist()) == ["log_score", "deviance"]


def test_a_candidate_that_fails_has_no_scores_and_the_others_go_on(rows):
    found = lssfit.validate(rows.assign(z=rows.x), candidates=[model("twice", "y ~ x + z"), model("once")], folds=2)
    assert found.table.rmse.isna().tolist() == [True, False] and found.result.warnings[0].code == "candidate_failed"


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        (model("log", "log(y) ~ x"), {}, "same response"),
        (model("line"), {}, "name of its own"),
        (model("weighted", weights="x"), {}, "same `weights`"),
        (model("count", family="PO"), {}, "For 'count': Row 1"),
        ({"name": "tree", "learner": "cart"}, {}, "`formula`"),
        ({"name": "tree", "learner": "cart", "formula": "y ~ random(g)"}, {}, "no random"),
        (model("other"), {"folds": "fold", "group": "g"}, "several folds"),
        (model("other"), {"group": "g"}, "2 groups of 'g', too few for 10"),
        (model("other"), {"folds": "flod"}, "Did you mean 'fold'"),
    ],
)
def test_a_wrong_validation_is_named(rows, second, options, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        lssfit.validate(rows, candidates=[model("line"), second], **options)


def test_a_factor_that_a_fold_makes_constant_takes_no_other_effect_with_it(rows):
    rows["g"], rows["y"] = ["v"] + ["u"] * 599, rows.y + 5 * rows.x
    candidates = [model(mu, mu) for mu in ("y ~ g + x", "y ~ 0 + g + x", "y ~ x:g")]
    found = lssfit.validate(rows, candidates=candidates, folds="fold").result.candidates
    assert_allclose([own.folds[0].rmse for own in found], found[0].folds[0].rmse, rtol=1e-4)


def test_pooled_scores_of_leave_one_out(rows):
    y = rows.y[:20].to_numpy()
    found = lssfit.validate(rows[:20], candidates=[model("mean", "y ~ 1")], folds=20).result
    assert found.candidates[0].pooled.rmse == pytest.approx(y.std() * 20 / 19, rel=1e-4)
    assert found.candidates[0].pooled.r2 == pytest.approx(1 - (20 / 19) ** 2, rel=1e-3)
    assert [own.code for own in found.warnings] == ["small_or_uneven_folds"]


def test_a_family_with_several_maxima_gets_no_hint_from_the_test_rows(rows):
    candidates = [model("skew", "y ~ pb(x)", "SN1")]
    folds = lssfit.validate(rows, candidates=candidates, folds="fold").result.candidates[0].folds
    apart = lssfit.validate(rows[rows.fold != 1], test_data=rows[rows.fold == 1], candidates=candidates)
    assert folds[1].deviance == pytest.approx(apart.table.deviance["skew"], abs=1e-9)


@pytest.mark.parametrize(
    ("change", "options", "mentions"),
    [
        ({"w": -1}, {}, "weight 'w', which is negative"),
        ({"w": 0}, {}, "Every weight is 0"),
        ({"g": "new"}, {}, "'new'"),
        ({"x": "text"}, {}, "'x'"),
        ({}, {"group": "fold"}, "no column 'fold'"),
    ],
)
def test_a_bad_table_to_test_on_is_refused_with_the_cause(rows, change, options, mentions):
    rows["w"] = 1
    test = rows.drop(columns="fold").assign(**change)
    with pytest.raises(lssfit.LssfitError, match=mentions):
        lssfit.validate(rows, test_data=test, candidates=[model("a", "y ~ x + g", weights="w")], **options)
