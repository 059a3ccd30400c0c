"""Choosing the number of components, and simulation studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lssfit
from lssfit.examples import liver, liver_scenarios
from lssfit.limits import DEFAULT_LIMITS
from lssfit.studies.generator import Generator, draw

NORMAL = {"family": "NO", "parameters": {"mu": 0, "sigma": 1}}
LINE = {"name": "line", "rows": 60, "covariates": {"x": NORMAL}, "components": [NORMAL]}


def candidate(name, mu="y ~ 1", family="NO"):
    return {"name": name, "model": {"family": family, "formulas": {"mu": mu}}}


def test_the_table_and_the_bootstrap_find_two_classes(rng):
    rows = pd.DataFrame({"y": rng.poisson(rng.choice([2, 9], 200))})
    options = {
        "family": "PO",
        "formulas": {"mu": "y ~ 1"},
        "components": [1, 3],
        "bootstrap": 19,
        "mixture": {"starts": 3},
    }
    found = lssfit.search_components(rows, **options)
    assert (found.table.gaic.idxmin(), found.table.df.tolist(), len(found.best.summary.components)) == (2, [1, 3, 5], 2)
    assert found.table.deviance[1] == pytest.approx(-2 * stats.poisson.logpmf(rows.y, rows.y.mean()).sum())
    assert found.tests[0].p_value == 0.05 < found.tests[1].p_value
    assert lssfit.search_components(rows, **options, cores=2).tests == found.tests


def test_the_bootstrap_keeps_groups_rounding_and_transformations():
    for response, options in (("log(speed)", {}), ("speed", {"resolution": 0.01})):
        mixture = {"group": "patient", "starts": 2, "varying": {"mu": "~ 1"}}
        model = {"family": "NO", "formulas": {"mu": f"{response} ~ depth"}, "mixture": mixture}
        (test,) = lssfit.search_components(liver()[:200], **model, **options, components=[1, 2], bootstrap=9).tests
        assert (test.p_value, test.failures) == (0.1, 0)


def test_a_generator_draws_what_it_describes():
    line = {"weight": 3, "family": "GA", "parameters": {"mu": "exp(1 + x / 2)", "sigma": 0.3}}
    generator = Generator.model_validate(LINE | {"components": [line, NORMAL | {"parameters": {"mu": -9, "sigma": 1}}]})
    x, y = (own.values for own in draw(generator, 4000, [1], DEFAULT_LIMITS).columns.values())
    assert (y > 0).mean() == pytest.approx(0.75, abs=0.02) and stats.kstest(x, "norm").pvalue > 0.01
    assert stats.kstest((y / np.exp(1 + x / 2))[y > 0], stats.gamma(1 / 0.09, scale=0.09).cdf).pvalue > 0.01


def test_a_needless_term_gains_a_chi_squared_and_failures_are_counted():
    study = {
        "generators": [LINE],
        "candidates": [candidate("flat"), candidate("line", "y ~ x"), candidate("ga", family="GA")],
    }
    found = lssfit.simulate(**study, replicates=200)
    (scenario,), gain = found.generators, found.generators[0].gains[0].deviance
    assert gain.mean == pytest.approx(1, abs=3 * gain.std_error) and gain.std_error == pytest.approx(0.1, rel=0.3)
    assert (scenario.candidates[2].failed, scenario.candidates[2].failures[0].code) == (200, "outside_support")
    assert (scenario.gains[1].replicates, scenario.gains[1].deviance.mean) == (0, None)
    assert (
        lssfit.simulate(**study, replicates=200, cores=2) == found != lssfit.simulate(**study, replicates=200, seed=1)
    )


def test_a_mixture_gains_over_100_in_the_livers_base_scenario():
    study = liver_scenarios()
    (gain,) = lssfit.simulate(**study | {"generators": study["generators"][:1], "replicates": 6}).generators[0].gains
    assert (len(study["generators"]), gain.replicates) == (13, 6) and gain.deviance.mean > 100


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"components": [{"family": "GA", "parameters": {"mu": "x", "sigma": 1}}]}, "'line': mu is -"),
        ({"components": [{"family": "PO", "parameters": {"mu": "exp(z)"}}]}, "no column 'z'"),
        ({"components": [{"family": "PO", "parameters": {"mu": "open(x)"}}]}, "no function 'open'"),
        ({"components": [{"family": "NO", "parameters": {"mu": 1}}]}, "needs mu, sigma"),
        ({"covariates": {"y": NORMAL}}, "cannot be named"),
        ({"rows": 10**9}, "limit"),
    ],
)
def test_a_wrong_generator_is_named(change, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        lssfit.simulate(generators=[LINE | change], candidates=[candidate("flat")], replicates=2)
