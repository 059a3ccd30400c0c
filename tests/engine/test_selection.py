"""Stepwise searches, and tests of terms and of rival models."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lssfit


@pytest.fixture
def rows(rng):
    rows = pd.DataFrame(rng.normal(size=(500, 4)), columns=["a", "b", "c d", "noise"]).assign(
        g=rng.choice(list("uvw"), 500)
    )
    rows["proxy"] = rows.a + rows.b + rng.normal(0, 0.6, 500)
    return rows.assign(y=rng.normal(rows.a + rows.b, 0.5 * np.exp(0.4 * rows["c d"])))


def select(rows, scope, mu="y ~ 1", **options):
    return lssfit.select(rows, family="NO", formulas={"mu": mu}, scope=scope, **{"penalty": 8} | options)


def fit(rows, mu, family="NO", **formulas):
    return lssfit.fit(rows, family=family, formulas={"mu": mu, **formulas})


def test_the_true_terms_are_found_and_a_proxy_is_dropped_again(rows):
    found = select(rows, {"mu": "~ .", "sigma": "~ ."})
    assert found.formulas == {"mu": "y ~ a + b", "sigma": "~ `c d`"}
    assert found.steps.added[1] == "proxy" == found.steps.dropped.iloc[-1] and found.steps.gaic.is_monotonic_decreasing
    assert found.best.summary.deviance == lssfit.fit(rows, family="NO", formulas=found.formulas).summary.deviance
    assert "proxy" in select(rows, {"mu": "~ ."}, direction="forward").formulas["mu"]


def test_no_model_one_move_away_is_better(rows):
    names, found = ["a", "b", "noise", "g", "proxy"], select(rows, {"mu": "~ a + b + noise + g + proxy"}, penalty=0.5)
    for name in names:
        other = fit(rows, "y ~ " + " + ".join({*found.by_penalty[0].terms["mu"]} ^ {name})).summary
        assert other.deviance + 0.5 * other.df > found.steps.gaic.iloc[-1]


def test_a_smooth_is_chosen_only_where_it_bends(rows):
    rows["y"] += np.sin(2 * rows.a)
    assert select(rows, {"mu": "~ pb(a) + pb(b) + pb(noise)"}).by_penalty[0].terms == {"mu": ["b", "pb(a)"]}


def test_main_effects_come_first_and_go_last(rows, rng):
    rows["y"] = rng.normal(rows.a * rows.b + 0.5 * rows.a)
    assert (
        select(rows, {"mu": "~ a * b * noise"}, "y ~ a * b * noise", direction="backward").formulas["mu"]
        == "y ~ a + b + a:b"
    )
    added = select(rows, {"mu": "~ a * b"}, penalty=0).steps.added.tolist()
    assert added[-1] == "a:b" and {"a", "b"} < set(added)


def test_kept_terms_and_offsets_stay(rows):
    found = select(rows, {"mu": "~ a + g"}, "y ~ noise + g + offset(b)", keep={"mu": "~ g"})
    assert found.formulas["mu"] == "y ~ offset(b) + a + g"


def test_every_candidate_has_the_same_rows(rows):
    rows.loc[:99, "noise"] = np.nan
    found = select(rows, {"mu": "~ a + b + noise"})
    assert (found.formulas["mu"], found.best.summary.n, len(found.best.fitted(rows))) == ("y ~ a + b", 400, 400)


def test_each_penalty_chooses_as_it_would_alone(rows):
    scope = {"mu": "~ .", "sigma": "~ `c d` + g"}
    table = select(rows, scope, penalties=[0.1, 1000], cores=2).by_penalty
    assert [own.formulas for own in table] == [select(rows, scope, penalty=own).formulas for own in (0.1, 8, 1000)]
    assert [len(own.terms["mu"]) for own in table][1:] == [2, 0]


def test_a_move_that_cannot_be_fitted_is_passed_over_and_named(rows):
    found = select(rows.assign(twin=2 * rows.a), {"mu": "~ a + twin + b"}, "y ~ a")
    assert (
        found.formulas["mu"] == "y ~ a + b"
        and "'twin' for mu (redundant_term)" in found.best.summary.warnings[-1].message
    )


def test_a_mixtures_terms_are_chosen_and_tested_too(rows):
    rows["y"] += 6 * (rows.index % 2)
    mixture = {"components": 2, "varying": {"mu": "~ 1 + noise"}, "starts": 2}
    found = select(rows, {"mu": "~ a + b"}, "y ~ noise", mixture=mixture)
    assert (found.formulas["mu"], found.best.stored.spec.mixture.varying) == ("y ~ a + b", {"mu": "~ 1"})
    assert lssfit.term_tests(found.best, rows).df.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("scope", "options", "cause"),
    [
        ({"nu": "~ a"}, {}, "'nu'"),
        ({"mu": "~ aa"}, {}, "Did you mean 'a'"),
        ({"mu": "~ a + y"}, {}, "response"),
        ({"mu": "~ a"}, {"keep": {"mu": "~ a"}}, "Add it there"),
        ({"mu": "~ a"}, {"direction": "backward"}, "no terms to drop"),
    ],
)
def test_a_wrong_search_is_named(rows, scope, options, cause):
    with pytest.raises(lssfit.SpecError, match=cause):
        select(rows, scope, **options)


def test_term_tests_refit_every_parameter(rows):
    model = fit(rows, "y ~ a * g + b", sigma="~ `c d`")
    tests = lssfit.term_tests(model, rows)
    assert tests.index.tolist() == [("mu", "b"), ("mu", "a:g"), ("sigma", "c d")]
    statistic = fit(rows, "y ~ a + g + b", sigma="~ `c d`").summary.deviance - model.summary.deviance
    expected = [2, statistic, stats.chi2.sf(statistic, 2)]
    assert tests.loc["mu", "a:g"][["df", "statistic", "p_value"]].tolist() == pytest.approx(expected, abs=1e-4)


def test_j_adds_the_rivals_fit_and_mj_finds_the_right_model(rows):
    rows["y"] = rows.a + rows.b + rows.noise / 2
    models = {"right": fit(rows, "y ~ a + b"), "wrong": fit(rows, "y ~ proxy + g")}
    found = lssfit.compare(models, rows, non_nested=True, bootstrap=39).non_nested
    for test, (own, rival) in zip(found.j, itertools.permutations(models.values()), strict=True):
        wider = fit(rows.assign(rival=rival.fitted(rows).mu), own.stored.spec.formulas["mu"] + " + rival")
        assert (test.statistic, test.df) == (pytest.approx(own.summary.deviance - wider.summary.deviance, abs=1e-4), 1)
    assert found.j[1].p_value == 0.025 and found.mj.choice == "right" and found.mj.p_value > 0.05
    halves = {name: fit(rows, f"y ~ {name}") for name in "ab"}
    assert lssfit.compare(halves, rows, non_nested=True, bootstrap=39).non_nested.mj.p_value == 0.025


def test_the_bootstrap_holds_its_level_where_chi_squared_does_not(rng):
    p_values = []
    for _ in range(25):
        rows = pd.DataFrame(rng.normal(size=(30, 8)), columns=[*"abcdefx", "y"]).assign(y=lambda own: own.y + own.x / 3)
        models = {"right": fit(rows, "y ~ x"), "wrong": fit(rows, "y ~ a + b + c + d + e + f")}
        test = lssfit.compare(models, rows, non_nested=True, bootstrap=9).non_nested.j[0]
        p_values.append([test.p_value, test.chi_squared_p_value])
    assert np.mean(p_values, axis=0)[0] > 0.4 and np.mean(p_values, axis=0)[1] < 0.15


def test_an_offset_only_in_the_scope_is_refused(rows):
    with pytest.raises(lssfit.LssfitError, match=r"offset\(b\).*Add it there"):
        select(rows, {"mu": "~ a + offset(b)"})


def test_a_factor_that_holds_the_constant_is_tested_without_losing_it(rows):
    rows["y"] += 9
    with_it, without = (lssfit.term_tests(fit(rows, mu), rows) for mu in ("y ~ g + a", "y ~ 0 + g + a"))
    assert without.statistic.tolist() == pytest.approx(with_it.statistic.tolist(), abs=1e-3)


@pytest.mark.parametrize("column", ["a", "g"])
def test_changed_covariates_are_not_the_models_rows(rows, column):
    model = fit(rows, "y ~ a + g")
    rows.loc[499, column] = rows[column][rows[column] != rows[column][499]].iloc[0]
    with pytest.raises(lssfit.LssfitError, match=f"values of '{column}' are not the same"):
        lssfit.term_tests(model, rows)


@pytest.mark.parametrize(
    ("own", "rival", "wider"),
    [
        ("noise + offset(b)", "a + offset(b)", "noise + a + offset(b)"),
        ("a + noise + offset(b)", "a + offset(b)", "a + noise + offset(b)"),
        ("0 + a", "1", "a"),
    ],
)
def test_j_with_offsets_and_without_an_intercept(rows, own, rival, wider):
    rows["y"] += 3
    own, rival, wider = (fit(rows, f"y ~ {terms}") for terms in (own, rival, wider))
    j = lssfit.compare({"own": own, "rival": rival}, rows, non_nested=True, bootstrap=0).non_nested.j[0]
    assert j.df == wider.summary.df - own.summary.df
    assert j.statistic == pytest.approx(own.summary.deviance - wider.summary.deviance, abs=1e-3)
