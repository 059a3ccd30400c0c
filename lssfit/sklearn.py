"""A GAMLSS as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from lssfit.api import Model, fit
from lssfit.api.inputs import read_table, validated
from lssfit.errors import DataError, FitError, SpecError
from lssfit.formula.syntax import Name
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.numerics.arrays import Floats
from lssfit.tables.frames import frame_names

_REDUNDANT = 1e-7  # The share of a column that earlier ones leave unexplained, as in R's lm.
_NO_SPREAD = (
    "The covariates reproduce the response exactly, so its spread cannot be estimated. The model predicts means, but"
    " no quantiles or densities. Use more rows or fewer columns."
)


class GamlssRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Distributional regression: each parameter of the response's distribution has a formula of its own.

    Parameters
    ----------
    family : a family's name, such as "NO" or "BCTo".
    mu, sigma, nu, tau : formulas without a response, such as "~ pb(age) + sex". The columns of an array are x0, x1 and
        so on. Left out, `mu` is linear in every column that is no combination of earlier ones, and the rest constant.
    point : what `predict` gives, "mean" or "median".
    extrapolate : continue smooths as straight lines, since a test fold often reaches beyond its training rows.
    options : any other fields of a fit, such as {"fixed": {"nu": 1}}.

    Attributes
    ----------
    model_ : the fitted `lssfit.Model`.
    """

    def __init__(
        self,
        family: str = "NO",
        *,
        mu: str | None = None,
        sigma: str | None = None,
        nu: str | None = None,
        tau: str | None = None,
        point: Literal["mean", "median"] = "mean",
        extrapolate: bool = True,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.family, self.mu, self.sigma, self.nu, self.tau = family, mu, sigma, nu, tau
        self.point, self.extrapolate, self.options = point, extrapolate, options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        if self.point not in ("mean", "median"):
            raise SpecError("invalid_request", "`point` must be 'mean' or 'median'.")
        if y is None:
            raise SpecError("no_response", "GamlssRegressor requires y to be passed, but the target y is None.")
        rows, options = self._covariates(X, fitting=True), dict(self.options or {})
        if taken := options.keys() & {"family", "formulas"}:
            raise SpecError("invalid_request", f"Set `{taken.pop()}` by the estimator's own parameters, not `options`.")
        label = getattr(y, "name", None)
        self._response = _add(rows, label if isinstance(label, str) else "y", y)
        if sample_weight is not None:
            if options.get("weights"):
                raise SpecError("invalid_request", "Give `sample_weight` or the option `weights`, and not both.")
            options["weights"] = _add(rows, "weight", sample_weight)
            if not rows[options["weights"]].any():
                raise DataError("no_rows", "Every sample weight is zero.")
        self.model_, self._has_spread = self._fitted(rows, options)
        for notice in self.model_.summary.warnings:
            if notice.code == "rows_dropped" and rows.isna().any(axis=None):
                warnings.warn(notice.message, stacklevel=2)
        return self

    def predict(self, X: Any, quantiles: Sequence[float] | None = None) -> Floats:  # noqa: N803
        """The mean or the median of each row; or with `quantiles`, which a Pipeline passes on, a column for each."""
        if quantiles is not None:
            return self.predict_quantiles(X, quantiles)
        if self.point == "median":
            return self._answers(X, quantiles=[0.5], spread=False)["q0.5"].to_numpy(copy=True)
        means = self._answers(X, spread=False)["mean"].to_numpy(copy=True)
        if np.isnan(means).any():
            detail = f"Row {np.isnan(means).argmax() + 1} has a distribution with no mean. Set point='median'."
            raise DataError("no_moment", detail)
        return means

    def predict_quantiles(self, X: Any, quantiles: Sequence[float]) -> Floats:  # noqa: N803
        """A row for each row, and a column for each probability."""
        answers, asked = self._answers(X, quantiles=quantiles), len(quantiles)
        first = answers.columns.get_loc("z_score") + 1
        return answers.iloc[:, first : first + asked].to_numpy(copy=True)

    def predict_parameters(self, X: Any) -> pd.DataFrame:  # noqa: N803
        return self._answers(X)[self.model_.stored.parameter_names]

    def log_density(self, X: Any, y: Any) -> Floats:  # noqa: N803
        """Of each response given its row."""
        return self._answers(X, y)["log_density"].to_numpy(copy=True)

    def _fitted(self, rows: pd.DataFrame, options: dict[str, Any]) -> tuple[Model, bool]:
        """Also returns whether the spread could be estimated."""
        given = {"mu": self.mu or "~ .", "sigma": self.sigma, "nu": self.nu, "tau": self.tau}
        formulas = {name: text for name, text in given.items() if text is not None}
        if not all(text.lstrip().startswith("~") for text in formulas.values()):
            raise SpecError("invalid_term", "The response is y, so start each formula with '~', as in '~ pb(age)'.")
        formulas["mu"] = f"{Name(self._response).text} {formulas['mu'].lstrip()}"
        if self.mu is None and not options.get("estimator"):  # Those that choose among columns get them all.
            spec = validated(ModelSpec, family=self.family, formulas=formulas, **options)
            formulas["mu"] += "".join(f" - {Name(name).text}" for name in _redundant(rows, spec))
        try:
            return fit(rows, family=self.family, formulas=formulas, **options), True
        except FitError as error:
            least_squares = (self.family, self.mu, self.sigma) == ("NO", None, None) and not self.options
            if not (least_squares and error.code in ("unbounded_likelihood", "no_start")):
                raise
        # The means of this model are the same at any sigma.
        warnings.warn(_NO_SPREAD, stacklevel=3)
        return fit(rows, family="NO", formulas=formulas, fixed={"sigma": 1}, **options), False

    def _answers(self, given: Any, y: Any = None, *, spread: bool = True, **asked: Any) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        if spread and not self._has_spread:
            raise FitError("unbounded_likelihood", _NO_SPREAD)
        rows = self._covariates(given, fitting=False)
        if y is not None:
            _add(rows, self._response, y)
        answers = self.model_.predict(rows, extrapolate=self.extrapolate, **asked)
        if not (errors := answers["error"].dropna()).empty:
            raise DataError("unscored_row", errors.iloc[0])
        return answers

    def _covariates(self, given: Any, *, fitting: bool) -> pd.DataFrame:
        """A frame of its own, to which columns may be added. One that comes with names may hold text."""
        if isinstance(given, pd.DataFrame) and any(isinstance(label, str) for label in given.columns):
            validate_data(self, given, reset=fitting, skip_check_array=True)
            rows = given
        else:
            values = validate_data(self, given, reset=fitting, dtype=float, ensure_min_samples=2 if fitting else 1)
            rows = pd.DataFrame(values, index=given.index if isinstance(given, pd.DataFrame) else None)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(self.n_features_in_)])
        rows = rows.set_axis(names, axis="columns")
        return rows.set_axis(frame_names(rows), axis="columns")


def mean_log_density(estimator: Any, X: Any, y: Any) -> float:  # noqa: N803
    """For `scoring=`. Unlike R² it judges the whole distribution. It also takes a Pipeline that ends in one."""
    if isinstance(estimator, Pipeline):
        return mean_log_density(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X, y)
    return float(estimator.log_density(X, y).mean())


def _add(rows: pd.DataFrame, name: str, given: Any) -> str:
    """Adds numbers by position, under a name that is still free, and returns that."""
    values = column_or_1d(check_array(given, ensure_2d=False, dtype=float, input_name=name), warn=True)
    check_consistent_length(rows, values)
    (name,) = frame_names(pd.DataFrame(columns=[name]))
    while name in rows:
        name += "_"
    rows[name] = values
    return name


def _redundant(rows: pd.DataFrame, spec: ModelSpec) -> list[str]:
    """Numeric covariates that are constant or a combination of earlier ones, as a one-hot encoder's last is."""
    table, types = read_table(rows, lambda types: plan(spec, types).columns)
    names = [
        name for name in plan(spec, types).covariates if types[name] == "numeric" and rows[name].dtype.kind in "fiu"
    ]
    used = ~np.any([column.missing for column in table.columns.values()], axis=0)
    if spec.weights:
        used &= rows[spec.weights].to_numpy() != 0
    values = rows.loc[used, names].to_numpy(dtype=float)
    if not (values.size and np.isfinite(values).all()):  # The fit says what is wrong.
        return []
    values = values - values[0]  # A constant column is then exactly 0.
    triangle: Any = np.linalg.qr(values - values.mean(axis=0), mode="r")
    basis, redundant = triangle[:, :0], []
    for name, column in zip(names, triangle.T, strict=True):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if (size := np.linalg.norm(rest)) > _REDUNDANT * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / size])
        else:
            redundant.append(name)
    return redundant
