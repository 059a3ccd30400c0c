"""Centile tables, fits to some of the rows, and automatic charts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import lssfit
from lssfit.examples import growth


@pytest.fixture(scope="module")
def model():
    return lssfit.fit(growth(), family="BCCGo", formulas={"mu": "bmi ~ pb(age) + sex", "sigma": "~ age"})


def test_l_m_and_s_give_the_centiles(model):
    table = model.centiles(given={"sex": "f"}, centiles=[97, 0.4])
    assert (
        list(table) == ["age", "L", "M", "S", "P0.4", "P97"] and table.age.tolist() == np.arange(1, 18.1, 0.5).tolist()
    )
    assert_allclose(table.P97, table.M * (1 + table.L * table.S * special.ndtri(0.97)) ** (1 / table.L), rtol=1e-4)


def test_a_reference_interval_has_the_limits_of_its_centiles(model):
    table = model.centiles(given={"sex": "m"}, at=[7.25], reference_interval=0.9)
    expected = model.predict([{"age": 7.25, "sex": "m"}], quantiles=[0.05], confidence=0.9)
    assert_allclose(table.filter(like="reference_low"), expected.filter(like="q0.05"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"given": {}}, "also depend on 'sex'"),
        ({"given": {"sex": "x"}}, "row for age = 1 has 'x' for 'sex'"),
        ({"given": {"sx": "f"}}, "Did you mean 'sex'"),
        ({"along": "bmi"}, "numeric covariate"),
        ({"at": [5, 40]}, "row for age = 40 .* `extrapolate`"),
        ({"step": 1e-9}, "10,000 rows"),
        ({"step": 50}, "No multiple"),
        ({"centiles": [0.03, 0.97]}, "percentages"),
    ],
)
def test_a_wrong_table_is_named(model, options, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        model.centiles(**{"given": {"sex": "f"}} | options)


def test_a_fit_to_some_rows_is_that_of_those_rows_and_scores_no_others():
    rows, line = growth(), {"family": "GA", "formulas": {"mu": "bmi ~ ."}}
    rows.loc[rows.sex == "m", "bmi"] = -1
    girls = lssfit.fit(rows, **line, where={"sex": "f"})
    assert girls.summary == lssfit.fit(rows[rows.sex == "f"].drop(columns="sex"), **line).summary
    assert girls.fitted(rows).index.equals(rows.index[rows.sex == "f"])
    errors = girls.predict([{"age": 5, "sex": own} for own in ("f", None, "m")]).error
    assert errors[:2].isna().all() and "where 'sex' is 'f'" in errors[2]


def test_a_chart_finds_a_low_power_and_heavy_tails_where_they_are(rng):
    age, sex = rng.uniform(0, 4, 6000) ** 2, rng.choice(["f", "m"], 6000)
    noise = np.where(sex == "f", rng.standard_t(4, 6000), rng.uniform(-2, 2, 6000) + rng.normal(0, 0.6, 6000))
    rows = pd.DataFrame({"age": age, "sex": sex, "kg": 3 * np.exp(age**0.3 + 0.1 * noise)})
    girls, boys = lssfit.centile_charts(rows, response="kg", age="age", by=["sex"], centiles=[2, 50], step=2)
    assert [(own.by["sex"], own.tried[0].family) for own in (girls, boys)] == [("f", "BCTo"), ("m", "BCPEo")]
    for own in (girls, boys):
        assert own.tried[0].power <= 0.5 and own.tried[0].gaic == pytest.approx(own.model.summary.aic + 2)
        assert_allclose(own.table.P50, 3 * np.exp(own.table.age**0.3), rtol=0.03)
        assert [each.below for each in own.coverage] == pytest.approx([2, 50], abs=1.5)


@pytest.mark.parametrize("youngest", [0, -0.5])
def test_ages_from_zero_or_below_get_only_powers_that_exist(youngest):
    rows = growth()[:200].assign(age=lambda own: own.age - own.age.min() + youngest)
    (chart,) = lssfit.centile_charts(rows, response="bmi", age="age")
    assert len({own.power for own in chart.tried}) == (5 if youngest == 0 else 1) and chart.table.age[0] == youngest


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[:80], "needs 50 rows .* where 'sex' is"),
        (lambda rows: rows.assign(bmi=rows.bmi - 13), "only numbers above 0"),
        (lambda rows: rows.assign(bmi=17.0), "no chart where 'sex' is 'f'.* every row"),
        (lambda rows: rows.assign(age="ten"), "'age' must hold numbers"),
        (lambda rows: rows.drop(columns="sex"), "no column 'sex'"),
    ],
)
def test_bad_input_to_a_chart_is_named(change, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        lssfit.centile_charts(change(growth()), response="bmi", age="age", by=["sex"])
