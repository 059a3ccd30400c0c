"""Changing the units, the origin or the order of the rows changes nothing but the units of the answer."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lssfit
from lssfit.families import FAMILIES
from lssfit.families.domains import POSITIVE, REALS

FORMULAS = {"mu": "y ~ pb(x) + z + sex + random(site)", "sigma": "~ pb(x)"}
# One of each construction. Some, such as LQNO, are not the same family in other units.
SOME_FAMILIES = "NO TF RG JSU ST3 exGAUS LOGNO GA IG WEI GG BCCG BCCGo BCT BCTo BCPE BCPEo BE PO NBI".split()  # noqa: SIM905
QUANTILES = ["q0.1", "q0.9"]


@cache
def original(family):
    rng = np.random.default_rng(3)
    x, z, site = rng.uniform(size=500), rng.normal(size=500), rng.integers(0, 12, 500)
    signal = 0.4 * np.sin(5 * x) + 0.1 * z + rng.normal(0, 0.2, 12)[site] + 0.15 * np.exp(x**2) * rng.standard_t(7, 500)
    y = {"BE": 1 / (1 + np.exp(-signal)), "PO": rng.poisson(30 * np.exp(signal))}
    y = y.get({"NBI": "PO"}.get(family, family), np.exp(signal))
    frame = pd.DataFrame({"y": y, "x": x, "z": z, "sex": rng.choice(["f", "m"], 500), "site": site})
    return frame, *answers(frame, family)


def answers(frame, family):
    formulas = {name: text for name, text in FORMULAS.items() if name in FAMILIES[family].parameters}
    model = lssfit.fit(frame, family=family, formulas=formulas)
    return model.summary, model.predict(frame.sort_index()[:40], quantiles=[0.1, 0.9])


units = st.integers(-9, 9).map(lambda power: 1.7 * 10.0**power)
origins = st.sampled_from([0, -3, 1e4, 1e9])


@pytest.mark.parametrize("family", SOME_FAMILIES)
@settings(max_examples=6, phases=[Phase.generate])
@given(x_unit=units, x_origin=origins, z_unit=units, y_unit=units, y_origin=origins, order=st.integers(0, 1000))
def test_units_origins_and_order(family, x_unit, x_origin, z_unit, y_unit, y_origin, order):
    frame, summary, scores = original(family)
    support = FAMILIES[family].support
    y_unit, y_origin = y_unit if support in (REALS, POSITIVE) else 1, y_origin if support is REALS else 0
    changed = frame.assign(
        x=(frame.x + x_origin) * x_unit, z=(frame.z - x_origin) * z_unit, y=(frame.y + y_origin) * y_unit
    )
    new_summary, new_scores = answers(changed.sample(frac=1, random_state=order), family)

    assert new_summary.deviance - 1000 * np.log(y_unit) == pytest.approx(summary.deviance, abs=1e-3)
    assert new_summary.df == pytest.approx(summary.df, abs=1e-4)
    assert new_summary.warnings == summary.warnings
    assert_allclose(new_scores.z_score, scores.z_score, atol=1e-4)
    assert_allclose(new_scores[QUANTILES] / y_unit - y_origin, scores[QUANTILES], atol=1e-4)
    in_response_units = FAMILIES[family].parameters["mu"].link.has_units and family != "LOGNO"
    before, after, factor = (
        summary.coefficients["mu"][2],
        new_summary.coefficients["mu"][2],
        y_unit**in_response_units / z_unit,
    )
    assert_allclose([after.estimate, after.std_error], [before.estimate * factor, before.std_error * factor], rtol=1e-4)
