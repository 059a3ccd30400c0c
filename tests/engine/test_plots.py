"""Charts' numbers, and that what is drawn stays small and stays text."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import lssfit
from lssfit.examples import growth


@pytest.fixture(scope="module")
def children():
    return growth()


@pytest.fixture(scope="module")
def model(children):
    return lssfit.fit(children, family="BCTo", formulas={"mu": "bmi ~ pb(age) + sex", "sigma": "~ pb(age)"})


def layers(chart, kind, panel=0):
    return [own for own in chart.panels[panel].layers if own.kind == kind]


def texts(chart):
    return [node.text for node in ElementTree.fromstring(chart.image("svg")).iterfind(".//{*}text")]


def test_worms_are_the_residuals_of_each_level(model, children):
    chart, fitted = model.plot("worm", children, by="sex"), model.fitted(children)
    for panel, (sex, own) in enumerate(fitted.residual.groupby(children.sex)):
        (points,), (band,) = layers(chart, "points", panel), layers(chart, "band", panel)
        ranks = np.rint(special.ndtr(points.x) * len(own) - 0.5).astype(int)
        assert_allclose(np.add(points.x, points.y), np.sort(own)[ranks])
        assert (ranks[0], ranks[-1], chart.panels[panel].title[:6]) == (0, len(own) - 1, f"sex: {sex}")
        assert min(band.upper) == pytest.approx(1.96 * 0.5 * (2 * np.pi / len(own)) ** 0.5)


def test_centile_curves_are_the_predictions(model, children):
    chart = model.plot("centiles", children, centiles=[97, 3])
    low, high = layers(chart, "line", 1)
    expected = model.predict(pd.DataFrame({"age": low.x, "sex": "m"}), quantiles=[0.03, 0.97])
    assert_allclose([low.y, high.y], expected[["q0.03", "q0.97"]].T)
    drawn = sum(len(layers(chart, "points", panel)[0].x) for panel in (0, 1))
    assert chart.notes == [f"Rows beyond the axis: {2000 - drawn}."]


def test_a_search_draws_its_best_families_over_the_histogram_and_the_ecdf(children):
    search = lssfit.search_families(children, formulas={"mu": "bmi ~ 1"}, families=["NO", "GA", "BCT", "WEI", "LOGNO"])
    best = lssfit.Model.from_json(search.best.to_json())
    lines = layers(best.plot("ecdf", children), "line")
    assert [own.name.partition(",")[0] for own in lines] == search.ranking.index[:4].tolist()
    assert_allclose(lines[3].y, special.ndtr((lines[3].x - children.bmi.mean()) / children.bmi.std(ddof=0)), atol=1e-6)
    for own in best.plot("histogram", children).panels[0].layers[:3]:
        assert np.trapezoid(own.y, own.x) == pytest.approx(1, abs=0.015)


def test_mean_and_variance_are_by_the_random_effects_groups(rng):
    person = np.repeat(np.arange(30), 8)
    rows = pd.DataFrame({"person": person, "y": rng.gamma(9, rng.lognormal(0, 0.5, 30)[person])})
    chart = lssfit.fit(rows, family="GA", formulas={"mu": "y ~ random(person)"}).plot("mean-log-variance", rows)
    (points,), (_, quadratic), groups = layers(chart, "points"), layers(chart, "line"), rows.y.groupby(person)
    assert_allclose([points.x, points.y], [groups.mean(), np.log(groups.var())])
    assert_allclose(quadratic.y, np.polyval(np.polyfit(points.x, points.y, 2), quadratic.x))


def test_censored_rows_make_no_heap(rng):
    y = rng.normal(size=2000)
    rows = pd.DataFrame({"y": np.maximum(y, -0.5), "low": y < -0.5})
    chart = lssfit.fit(rows, family="NO", formulas={"mu": "y ~ 1"}, censoring={"left": "low"}).plot("histogram", rows)
    assert max(layers(chart, "bars")[0].y) < 0.5 and "censored" in chart.notes[0]


def test_files_stay_small_with_many_rows(rng):
    x = rng.uniform(size=200_000)
    rows = pd.DataFrame({"x": x, "y": rng.normal(x)})
    model = lssfit.fit(rows, family="NO", formulas={"mu": "y ~ x"})
    for chart in (model.plot(name, rows) for name in model.plots):
        assert len(chart.image("svg")) < 100_000 and len(chart.model_dump_json()) < 600_000
    assert sum(layers(model.plot("residuals", rows), "cells")[0].count) == len(rows)


@pytest.mark.parametrize("name", ["<script>", "$x^$", "_a & b", "身長", "a\x0bb"])
def test_a_name_stays_text(children, name):
    rows = children[:200].rename(columns={"age": name}).assign(sex=lambda own: own.sex + name)
    model, shown = lssfit.fit(rows, family="NO", formulas={"mu": f"bmi ~ `{name}` * sex"}), name.replace("\x0b", " ")
    chart = model.plot("terms-mu")
    assert {shown, f"f{shown}", f"sex f{shown}"} <= set(texts(chart)) and chart.image("png").startswith(b"\x89PNG")


def test_without_the_rows_some_plots_remain(model):
    assert "five or more" in model.plot("worm").notes[0] and not layers(model.plot("centiles"), "points")
    assert model.report().count("<svg") == 5
    with pytest.raises(lssfit.DataError, match="needs the rows"):
        model.plot("histogram")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("wrom", {}, "Did you mean 'worm'"),
        ("worm", {"by": "agee"}, "Did you mean 'age'"),
        ("worm", {"by": "id"}, "2,000 levels"),
        ("worm", {"by": "age", "ranges": 13}, "12 panels"),
        ("centiles", {"by": "sex"}, "numeric covariate"),
        ("centiles", {"centiles": [100]}, "between 0 and 100"),
        ("terms-mu", {"by": "age"}, "Did you mean 'pb"),
    ],
)
def test_a_wrong_choice_is_named(model, children, name, options, cause):
    with pytest.raises(lssfit.LssfitError, match=cause):
        model.plot(name, children.assign(id=[f"c{k}" for k in range(2000)]), **options)
