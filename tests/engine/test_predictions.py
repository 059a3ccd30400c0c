import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import lssfit
from lssfit.examples import growth

FIELDS = ["mean", "sd", "log_density", "cdf", "z_score"]


@pytest.fixture(scope="module")
def children():
    return growth().assign(visit=np.arange(2000) % 3 + 1, clinic=[f"{i % 20:03}" for i in range(2000)])


@pytest.fixture(scope="module")
def model(children):
    formulas = {"mu": "bmi ~ pb(age) + sex + factor(visit) + random(clinic)", "sigma": "~ poly(age, 2)"}
    return lssfit.fit(children, family="BCCGo", formulas=formulas)


ROW = {"age": 9.5, "sex": "m", "visit": 2, "clinic": "007", "bmi": 18}


def test_values_are_those_of_the_distribution(children):
    model = lssfit.fit(children, family="GA", formulas={"mu": "bmi ~ age"})
    row = model.predict([ROW], quantiles=[0.9, 0.1], cdf_at=[20, -1]).iloc[0]
    gamma = stats.gamma(row.sigma**-2, scale=row.mu * row.sigma**2)
    wanted = [gamma.mean(), gamma.std(), gamma.logpdf(18), gamma.cdf(18), stats.norm.ppf(gamma.cdf(18))]
    found = row[[*FIELDS, "q0.9", "q0.1", "cdf_at_20", "cdf_at_-1"]].astype(float)
    assert_allclose(found, [*wanted, *gamma.ppf([0.9, 0.1]), gamma.cdf(20), 0])


def test_a_count_is_scored_at_the_middle_of_its_step(children):
    scores = lssfit.fit(children, family="PO", formulas={"mu": "visit ~ 1"}).predict(
        [{"visit": 0}, {"visit": 4}, {"visit": 500}], cdf_at=[2.7]
    )
    poisson, y = stats.poisson(children.visit.mean()), np.array([0, 4])
    assert_allclose(scores.z_score[:2], stats.norm.ppf(poisson.cdf(y) - poisson.pmf(y) / 2))
    assert_allclose(scores["cdf_at_2.7"], poisson.cdf(2))
    assert stats.norm.logsf(scores.z_score[2]) == pytest.approx(poisson.logpmf(500) - np.log(2), abs=0.01)


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        ({"age": None}, "no value for 'age'"),
        ({"age": "N/A"}, "no value for 'age'"),
        ({"age": "nine"}, "'nine' for 'age'"),
        ({"age": [9]}, "'age'"),
        ({"age": True}, "'age'"),
        ({"age": 19.5}, "19.5 for 'age'"),
        ({"sex": "x"}, "'x' for 'sex'"),
        ({"sex": ""}, "no value for 'sex'"),
        ({"visit": 4}, "'4' for 'visit'"),
        ({"bmi": -1}, "-1 for 'bmi'"),
    ],
)
def test_a_bad_row_has_its_own_error_and_moves_no_other(model, change, mentions):
    scores = model.predict([ROW, ROW | change, ROW], quantiles=[0.5])
    assert scores.error[1].startswith("Row 2 ") and mentions in scores.error[1]
    assert scores.iloc[1].drop("error").isna().all()
    alone = model.predict([ROW], quantiles=[0.5])[[*FIELDS, "q0.5"]].iloc[0]
    assert_allclose(scores[alone.index].iloc[[0, 2]], [alone, alone], rtol=1e-14)


@pytest.mark.parametrize("change", [{"age": "9.5"}, {"visit": "2.0"}, {"visit": 2.0}, {"clinic": 7}, {"sex": " m "}])
def test_other_spellings_of_a_cell_score_the_same(model, change):
    pd.testing.assert_frame_equal(model.predict([ROW | change]), model.predict([ROW]))


def test_a_row_scores_the_same_alone_and_in_any_company(model, children):
    rows = children[:12].assign(clinic=["new", "001", None] * 4, bmi=[15, None, 90, 30] * 3)
    together = model.predict(rows, quantiles=[0.03]).drop(columns=["warnings", "error"])
    alone = pd.concat([model.predict(rows[i : i + 1], quantiles=[0.03]) for i in range(12)])
    assert_allclose(together, alone[together.columns], rtol=1e-12)


def test_no_rows(model):
    assert model.predict([], quantiles=[0.5]).empty


def test_a_smooth_continues_as_a_line_on_request(model):
    scores = model.predict([ROW | {"age": age} for age in (18.5, 19.5, 20.5)], extrapolate=True)
    assert np.diff(np.log(scores.mu), 2)[0] == pytest.approx(0, abs=1e-12)
    assert scores.warnings.fillna("").str.contains("extrapolated").tolist() == [False, True, True]


def test_a_parameter_pushed_out_of_range_is_an_error(children):
    model = lssfit.fit(children, family="BCCG", formulas={"mu": "bmi ~ age"})
    assert "mu is out of range" in model.predict([{"age": -1000}]).error[0]


@pytest.mark.parametrize("spread", [0.3, 2, 60])
def test_a_new_person_is_scored_against_the_population(rng, spread):
    person = np.repeat(np.arange(80), 6)
    frame = pd.DataFrame({"person": person, "y": rng.normal(0, spread, 80)[person] + rng.normal(size=480)})
    model = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ random(person)"})
    base = model.predict([{}]).iloc[0]
    normal = stats.norm(base.mu, np.hypot(base.sigma, model.summary.smooths["mu"][0].sd))
    z = np.array([-40, -1, 0.5, 9])
    y = normal.mean() + z * normal.std()
    scores = model.predict(pd.DataFrame({"person": "newcomer", "y": y}), quantiles=[1e-6, 0.8])
    assert_allclose(scores[["z_score", "log_density"]].T, [z, normal.logpdf(y)], rtol=1e-8)
    assert_allclose(scores[["sd", "q1e-06", "q0.8"]].iloc[0], [normal.std(), *normal.ppf([1e-6, 0.8])], rtol=1e-8)
    assert "population" in base.warnings
    assert "too far outside" in model.predict([{"y": normal.mean() + 1000 * normal.std()}]).error[0]


def test_random_effects_on_two_parameters_of_a_count_are_integrated_out(rng):
    person = np.repeat(np.arange(100), 40)
    size = np.exp(rng.normal(1, 0.7, 100))[person]
    rate = rng.gamma(size, np.exp(rng.normal(2, 0.5, 100))[person] / size)
    frame = pd.DataFrame({"person": person, "y": rng.poisson(rate)})
    model = lssfit.fit(frame, family="NBI", formulas={"mu": "y ~ random(person)", "sigma": "~ random(person)"})
    row = model.predict([{"y": 12}], quantiles=[0.9]).iloc[0]
    sd_mu, sd_sigma = (own[0].sd for own in model.summary.smooths.values())

    def cdf(t):
        def integrand(effects):
            mu, sigma = row.mu * np.exp(sd_mu * effects[:, 0]), row.sigma * np.exp(sd_sigma * effects[:, 1])
            return stats.nbinom.cdf(t, 1 / sigma, 1 / (1 + sigma * mu)) * stats.norm.pdf(effects).prod(axis=1)

        return integrate.cubature(integrand, [-8, -8], [8, 8], rtol=1e-8).estimate

    assert (row["mean"], row.cdf) == pytest.approx((row.mu * np.exp(sd_mu**2 / 2), cdf(12)), rel=1e-6)
    assert cdf(row["q0.9"] - 1) < 0.9 <= cdf(row["q0.9"])


def test_a_stored_model_predicts_the_same_and_holds_no_rows(model, children):
    restored = lssfit.Model.from_json(model.to_json())
    pd.testing.assert_frame_equal(restored.predict(children), model.predict(children), check_exact=True)
    assert len(model.to_json()) < len(children.to_csv())


def test_the_stored_covariance_gives_the_standard_errors(model):
    lower = json.loads(model.to_json())["covariance"]
    mu, sigma = model.summary.coefficients["mu"], model.summary.coefficients["sigma"]
    assert len(lower) == len(mu) + 23 + len(sigma) + 1
    assert_allclose(np.sqrt([lower[2][2], lower[-2][-1]]), [mu[2].std_error, sigma[-1].std_error])


def test_format_1_still_opens():
    """A model as release 0.1.0 stored it, with what it predicted. Never regenerate this file."""
    saved = json.loads((Path(__file__).parents[1] / "data" / "model-format-1.json").read_text(encoding="utf-8"))
    scores = lssfit.Model.from_json(json.dumps(saved["model"])).predict(saved["rows"], quantiles=[0.97])
    assert_allclose(scores[["z_score", "q0.97"]], saved["z_score_and_q0.97"], rtol=1e-7)
