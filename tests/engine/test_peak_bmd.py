"""Peak bone density and T-scores."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lssfit
from lssfit.examples import bone

FIVE = pd.DataFrame({"bmd": [0.91, 1.02, 1.02, 1.08, 1.2]})


def gumbel(rows, **options):
    return lssfit.peak_bmd(rows, column="bmd", **options).groups[0].gumbel


def adults(rng, n, sd=lambda age: 0.1):
    age = rng.uniform(18, 80, n)
    return pd.DataFrame({"age": age, "bmd": rng.normal(1 - 1.2e-4 * (age - 35) ** 2, sd(age))})


def test_the_exact_law_is_that_of_every_resample_and_resampling_nears_it():
    maxima = np.max(list(itertools.product(FIVE.bmd, repeat=5)), axis=1)
    exact = gumbel(FIVE, level=0.9)
    law = stats.gumbel_r(exact.location, exact.scale)
    assert [exact.mean, exact.sd] == pytest.approx([maxima.mean(), maxima.std()]) == [law.mean(), law.std()]
    assert (exact.lower, exact.upper) == pytest.approx(law.interval(0.9))
    assert dict(gumbel(FIVE, level=0.9, resamples=10**9)) == pytest.approx(dict(exact), abs=2e-5)
    likeliest = gumbel(FIVE, estimator="likelihood")
    assert (likeliest.location, likeliest.scale) == pytest.approx(stats.gumbel_r.fit(maxima), abs=1e-4)


def test_only_the_top_of_a_long_sample_matters(rng):
    values = np.sort(rng.normal(1, 0.1, 5000))
    chances = np.diff((np.arange(5001) / 5000) ** 5000)
    assert gumbel(pd.DataFrame({"bmd": rng.permutation(values)})).mean == pytest.approx(chances @ values, abs=1e-11)


def test_only_the_published_scale_changes_with_the_units():
    right, published = ([gumbel(FIVE * k, maxima=True, as_published=own) for k in (1, 1000)] for own in (False, True))
    assert right[1].scale == pytest.approx(1000 * right[0].scale) and published[0].sd == pytest.approx(FIVE.bmd.std())
    assert [own.scale for own in published] == pytest.approx(6**0.5 / np.pi * FIVE.bmd.var() * np.array([1, 1e6]))


def test_healthy_adults_are_healthy_by_default_and_not_against_their_maximum(rng):
    rows = pd.DataFrame({"bmd": rng.normal(1, 0.1, 200)})
    usual, extreme = (lssfit.peak_bmd(rows, column="bmd", reference=own) for own in (None, "gumbel"))
    assert usual.groups[0].classes.osteoporosis < 0.03 and usual.warnings == []
    assert extreme.groups[0].classes.osteoporosis > 0.9 and extreme.warnings[0].code == "reference_is_a_maximum"
    assert usual.groups[0].reference.intervals.mean == pytest.approx(
        stats.ttest_1samp(rows.bmd, 0).confidence_interval()
    )


def test_the_classes_include_their_lower_ends():
    reference = lssfit.peak_bmd(pd.DataFrame({"bmd": [0.9, 1.0, 1.1]}), column="bmd")
    scored = reference.t_scores([{"bmd": value} for value in (0.9, 0.8999, 0.75, 0.7499)])
    assert scored.category.tolist() == ["normal", "osteopenia", "osteopenia", "osteoporosis"]
    assert_allclose(scored.t_score, [-1, -1.001, -2.5, -2.501])


def test_young_adults_are_those_in_the_range(rng):
    rows = adults(rng, 500)
    (group,) = lssfit.peak_bmd(rows, column="bmd", age="age", reference="young_adult", age_range=[20, 39]).groups
    young = rows.bmd[rows.age.between(20, 39)]
    assert (group.reference.mean, group.reference.sd) == pytest.approx((young.mean(), young.std()))


def test_the_polynomial_is_least_squares_with_the_degree_of_least_aic(rng):
    rows = adults(rng, 3000)
    peak = lssfit.peak_bmd(rows, column="bmd", age="age").groups[0].reference
    fits = [np.polynomial.Polynomial.fit(rows.age, rows.bmd, degree) for degree in range(5)]
    squares = [((rows.bmd - own(rows.age)) ** 2).sum() for own in fits]
    degree = np.argmin(3000 * np.log(squares) + 2 * np.arange(5))
    assert (peak.degree, fits[degree].deriv()(peak.peak_age)) == (degree, pytest.approx(0, abs=1e-7))
    assert (peak.mean, peak.sd) == pytest.approx(
        (fits[degree](peak.peak_age), (squares[degree] / (2999 - degree)) ** 0.5)
    )


@pytest.mark.parametrize("method", ["polynomial", "smooth"])
def test_intervals_cover_the_peak_its_age_and_the_sd_there(rng, method):
    covered = []
    for _ in range(30):
        rows = adults(rng, 1500, lambda age: 0.06 + age / 1000)
        ends = lssfit.peak_bmd(rows, column="bmd", age="age", reference=method).groups[0].reference.intervals
        covered.append(
            [low < truth < high for (low, high), truth in ((ends.mean, 1), (ends.peak_age, 35), (ends.sd, 0.095))]
        )
    assert np.mean(covered, axis=0).min() >= 0.8


def test_each_row_is_scored_against_its_own_group_or_told_why_not():
    rows = bone().assign(site=np.arange(1200) % 2).query("sex == 'f' or site == 0")
    reference = lssfit.Reference.from_json(lssfit.peak_bmd(rows, column="bmd", age="age", by=["sex", "site"]).to_json())
    alone = lssfit.peak_bmd(rows[rows.sex == "m"], column="bmd", age="age").groups[0].reference
    assert reference.groups[2].reference == alone
    cases = {
        "": {"site": "0"},
        "no reference": {"site": 1},
        "'M' for 'sex'": {"sex": "M"},
        "no value for 'sex'": {"sex": None},
        "other units": {"bmd": 820},
        "above 0": {"bmd": 0},
        "must be a number": {"bmd": "low"},
        "no value for 'bmd'": {"bmd": None},
    }
    scored = reference.t_scores([{"bmd": 0.82, "sex": "m", "site": 0.0} | own for own in cases.values()])
    assert scored.t_score[0] == pytest.approx((0.82 - alone.mean) / alone.sd) and scored.t_score[1:].isna().all()
    assert all(cause in error for cause, error in zip(list(cases)[1:], scored.error[1:], strict=True))
    assert [own.title for own in reference.plot("reference").panels] == ["f, 0", "f, 1", "m, 0"]
    curve = reference.plot("gumbel", by="m, 0").panels[0].layers[0]
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda rows: rows[:2], {}, "'bmd' has 2 values"),
        (lambda rows: rows.assign(bmd=1.0), {}, "'bmd' is 1 in every row"),
        (lambda rows: rows.assign(bmd=rows.bmd.mask(rows.index == 4, -1)), {}, "Row 5 has -1"),
        (lambda rows: rows.assign(bmd=rows.bmd.mask(rows.index == 4, 999)), {}, "Row 5 .* other units"),
        (lambda rows: rows.assign(bmd="thin"), {}, "'bmd' must hold numbers"),
        (
            lambda rows: rows.assign(sex=rows.sex.mask(rows.index == 4, "x")),
            {"by": ["sex"]},
            "1 values where 'sex' is 'x'",
        ),
        (lambda rows: rows, {"by": ["sx"]}, "Did you mean 'sex'"),
        (lambda rows: rows, {"by": ["age"]}, "more than 200 groups"),
        (lambda rows: rows, {"reference": "smooth"}, "needs `age`"),
        (lambda rows: rows, {"age": "age", "age_range": [20, 30]}, "young_adult"),
        (lambda rows: rows.assign(age=rows.age // 30), {"age": "age"}, "fewer than 5"),
        (lambda rows: rows.query("age > 50"), {"age": "age"}, "no peak inside .* youngest"),
        (lambda rows: rows.query("age > 50"), {"age": "age", "reference": "smooth"}, "no peak inside"),
    ],
)
def test_bad_input_is_named(change, options, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        lssfit.peak_bmd(change(bone()), column="bmd", **options)


@pytest.mark.parametrize("reference", ["polynomial", "smooth"])
@pytest.mark.parametrize("age", [999, 200, -1])
def test_a_miscoded_age_is_refused(reference, age):
    rows = bone().assign(age=lambda own: own.age.mask(own.index == 6, age))
    with pytest.raises(lssfit.LssfitError, match=f"Row 7 has {age} for 'age'"):
        lssfit.peak_bmd(rows, column="bmd", age="age", by=["sex"], reference=reference)


def test_a_curve_that_the_values_do_not_support_is_refused(rng):
    with pytest.raises(lssfit.LssfitError, match="exactly on a curve"):
        lssfit.peak_bmd(adults(rng, 50, lambda _: 0), column="bmd", age="age")
    ends = adults(rng, 900, lambda _: 0.003).query("age < 20 or age > 55")
    with pytest.raises(lssfit.LssfitError, match="above every value"):
        lssfit.peak_bmd(ends, column="bmd", age="age")
