import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import lssfit
from lssfit.examples import growth
from lssfit.sklearn import GamlssRegressor, mean_log_density

DATA = growth().sample(600, random_state=1)
X, Y = DATA[["age", "sex"]], DATA.bmi


@pytest.mark.filterwarnings("ignore:The covariates reproduce")
@parametrize_with_checks([GamlssRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_answers_as_the_model_does_and_leaves_its_input_alone():
    given = X.copy()
    fitted = GamlssRegressor("BCCGo", mu="~ pb(age) + sex", sigma="~ age", options={"fixed": {"nu": -1}}).fit(given, Y)
    formulas = {"mu": "bmi ~ pb(age) + sex", "sigma": "~ age"}
    wanted = lssfit.fit(DATA, family="BCCGo", formulas=formulas, fixed={"nu": -1})
    wanted = wanted.predict(DATA, quantiles=[0.97, 0.5])
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.predict_quantiles(given, np.array([0.97, 0.5])) == pytest.approx(wanted[["q0.97", "q0.5"]].to_numpy())
    assert fitted.log_density(given, Y.tolist()) == pytest.approx(wanted.log_density.to_numpy())
    pd.testing.assert_frame_equal(fitted.predict_parameters(given), wanted[["mu", "sigma", "nu"]])
    assert fitted.set_params(point="median").predict(given) == pytest.approx(wanted["q0.5"].to_numpy())
    assert given.equals(X)


def test_by_default_it_is_least_squares_even_after_a_one_hot_encoder():
    columns = make_column_transformer((OneHotEncoder(), ["sex"]), (StandardScaler(), ["age"]))
    ours, theirs = (make_pipeline(columns, last) for last in (GamlssRegressor(), LinearRegression()))
    assert cross_val_score(ours, X, Y, cv=3) == pytest.approx(cross_val_score(theirs, X, Y, cv=3))
    means = theirs.fit(X, Y).predict(X)
    normal = stats.norm(means, np.std(Y - means))
    assert ours.fit(X, Y).predict(X, quantiles=[0.9])[:, 0] == pytest.approx(normal.ppf(0.9))
    assert mean_log_density(ours, X, Y) == pytest.approx(normal.logpdf(Y).mean())


def test_a_grid_search_finds_the_skewness_and_the_changing_spread():
    grid = {"family": ["NO", "BCCGo"], "sigma": [None, "~ x0"]}
    search = GridSearchCV(GamlssRegressor(mu="~ pb(x0)"), grid, scoring=mean_log_density, cv=3, error_score="raise")
    assert search.fit(X[["age"]].to_numpy(), Y).best_params_ == {"family": "BCCGo", "sigma": "~ x0"}


def test_names_that_clash_or_need_backticks(rng):
    rows = pd.DataFrame(rng.normal(size=(50, 3)), columns=["y", "weight", "a `b` "]).assign(**{"same ": 0.1})
    y, weights = rng.normal(size=50), rng.integers(0, 4, 50)
    wanted = LinearRegression().fit(rows, y, weights).predict(rows)
    assert GamlssRegressor().fit(rows, y, weights).predict(rows) == pytest.approx(wanted, abs=1e-6)


def test_an_exact_fit_has_means_and_no_made_up_spread():
    x = np.arange(10.0)[:, None]
    with pytest.warns(UserWarning, match="exactly"):
        fitted = GamlssRegressor().fit(x, 2 * x[:, 0])
    assert fitted.predict([[20]]) == pytest.approx([40])
    with pytest.raises(lssfit.FitError, match="spread"):
        fitted.predict_quantiles(x, [0.9])


def test_what_cannot_be_answered_is_an_error_and_never_nan(rng):
    with pytest.warns(UserWarning, match="1 of 600 rows"):
        fitted = GamlssRegressor().fit(X.assign(age=[None, *X.age[1:]]), Y)
    with pytest.raises(lssfit.DataError, match=r"Row 1 .*'sex'"):
        fitted.predict(X.assign(sex="x"))
    x = rng.normal(size=(80, 1))
    cauchy = GamlssRegressor("TF", options={"fixed": {"nu": 1}}).fit(x, rng.standard_cauchy(80))
    with pytest.raises(lssfit.DataError, match="point='median'"):
        cauchy.predict(x)
    for wrong in ({"mu": "bmi ~ age"}, {"point": "mode"}, {"options": {"family": "GA"}}, {"options": {"sead": 1}}):
        with pytest.raises(lssfit.SpecError):
            GamlssRegressor(**wrong).fit(X, Y)


def test_a_lasso_gets_every_column_though_they_outnumber_the_rows(rng):
    x = rng.normal(size=(60, 80))
    fitted = GamlssRegressor(options={"estimator": {"kind": "lasso"}}).fit(x, 3 * x[:, 79] + rng.normal(size=60))
    assert "x79" in fitted.model_.summary.estimator.selected["mu"]
