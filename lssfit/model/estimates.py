"""From the solver's coordinates back to the user's: the stored predictors, their covariance and the summary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from lssfit.errors import Notice
from lssfit.fitting.design import Design, Piece
from lssfit.fitting.flatness import Flatness, flatness
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximum import Maximum
from lssfit.model.columns import Columns
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredPredictor, StoredSmooth
from lssfit.model.summary import Coefficient, SmoothSummary, Summary
from lssfit.numerics.arrays import Floats

_MOST_COVARIANCES = 20_000  # More would be most of the model's file.


@dataclass(frozen=True)
class Estimates:
    sample: Sample
    likelihood: Likelihood
    columns: list[Columns]  # in the order of the predictors
    design: Design
    maximum: Maximum

    def predictors(self) -> dict[str, StoredPredictor]:
        return {
            name: StoredPredictor(
                layout=self.columns[k].layout,
                centres=self.columns[k].whitened.centres.tolist(),
                coefficients=self._centred_coefficients(k).tolist(),
                smooths=[self._stored_smooth(piece) for piece in self._smooth_pieces(k)],
            )
            for k, name in enumerate(self.likelihood.free)
        }

    def covariance(self) -> list[list[float]]:
        return [row[: i + 1].tolist() for i, row in enumerate(self._stored(self._stored(self._inverse).T))]

    def _stored(self, matrix: Floats) -> Floats:
        """From the solver's core coordinates to the stored coefficients, along the first axis."""
        transforms: list[tuple[slice, Floats]] = []
        for k, columns in enumerate(self.columns):
            transforms.append((self.design.linear(k).own, columns.whitened.transform))
            transforms += [
                (piece.own, piece.transform) for piece in self._smooth_pieces(k) if piece.transform is not None
            ]
        return np.concatenate([transform @ matrix[own] for own, transform in transforms])

    def summary(self) -> Summary:
        names, deviance = self.likelihood.free, -2 * self.maximum.survey.log_likelihood
        smooths = {name: self._smooth_summaries(k) for k, name in enumerate(names)}
        df: float = sum(len(columns.layout.columns) for columns in self.columns)
        df += sum(smooth.df for own in smooths.values() for smooth in own)
        flat = [self._flatness(k) for k in range(len(names))]
        coefficients = {name: self._coefficients(k, flat[k], self.sample.size - df) for k, name in enumerate(names)}
        limits = [self._limit_warning(name, flat[k]) for k, name in enumerate(names)]
        if self.maximum.restraint.smoothing:
            message = (
                "With free smoothing the scale or shape collapsed where rows are sparse, so their smooth and random"
                " terms were held stiffer. Set df in pb() to choose their flexibility yourself."
            )
            limits.append(Notice(code="smoothing_restrained", message=message))
        for name in self.maximum.restraint.held:
            message = (
                f"Left free, the fit degenerates as the smooth and random terms overfit, so a prior held {name} near"
                " its starting value. Fix it at a value of your own, or choose a simpler family."
            )
            limits.append(Notice(code="parameter_held", message=message))
        parameters = self.likelihood.family.parameters
        return Summary(
            family=self.likelihood.family.name,
            converged=True,
            iterations=self.maximum.iterations,
            n=self.sample.rows.count,
            n_dropped=self.sample.dropped,
            deviance=deviance,
            df=df,
            aic=deviance + 2 * df,
            bic=deviance + np.log(self.sample.size) * df,
            warnings=[*self.sample.warnings, *filter(None, limits)],
            coefficients={name: coefficients.get(name, []) for name in parameters},
            smooths={name: smooths.get(name, []) for name in parameters},
        )

    @cached_property
    def _inverse(self) -> Floats:
        return self.maximum.factor.core_inverse()

    def _linear_covariance(self, k: int) -> Floats:
        own = self.design.linear(k).own
        return self._inverse[own, own]

    def _smooth_pieces(self, k: int) -> list[Piece]:
        return [self.design.piece_of(k, smooth) for smooth in self.columns[k].predictor.smooths]

    def _centred_coefficients(self, k: int) -> Floats:
        coefficients = self.columns[k].whitened.transform @ self.maximum.theta[self.design.linear(k).own]
        if self.likelihood.free[k] == "mu" and self.likelihood.origin:
            coefficients[0] += self.likelihood.origin
        return coefficients

    def _flatness(self, k: int) -> Flatness | None:
        return flatness(self.design, self.maximum, self._linear_covariance(k), k, self.likelihood.mean_weight)

    def _coefficients(self, k: int, flat: Flatness | None, residual_df: float) -> list[Coefficient]:
        layout, whitened = self.columns[k].layout, self.columns[k].whitened
        estimates, transform = self._centred_coefficients(k), whitened.transform.copy()
        if layout.intercept:
            estimates[0] -= whitened.centres @ estimates
            transform[0] -= whitened.centres @ transform
        variances = ((transform @ self._linear_covariance(k)) * transform).sum(axis=1)
        if flat:
            variances[((transform @ flat.covariance) * transform).sum(axis=1) > variances / 2] = np.nan
        # An estimate that rests on an edge, or runs along a ridge, is nothing like normal.
        if self.maximum.survey.at_edge or self.likelihood.free[k] in self.maximum.drift:
            variances[:] = np.nan
        errors = np.sqrt(variances)
        p_values = 2 * special.stdtr(residual_df, -np.abs(estimates / errors))
        return [
            Coefficient(name=name, estimate=estimate, std_error=_finite(error), p_value=_finite(p_value))
            for (_, name), estimate, error, p_value in zip(layout.columns, estimates, errors, p_values, strict=True)
        ]

    def _effect_sd(self, piece: Piece) -> float | None:
        return self.maximum.smooths[piece][1] ** -0.5 if piece.transform is None else None

    def _smooth_summaries(self, k: int) -> list[SmoothSummary]:
        return [
            SmoothSummary(
                name=smooth.label, df=max(self.maximum.smooths.get(piece, (0, 0))[0], 0), sd=self._effect_sd(piece)
            )
            for smooth, piece in zip(self.columns[k].layout.smooths, self._smooth_pieces(k), strict=True)
        ]

    def _stored_smooth(self, piece: Piece) -> StoredSmooth:
        coefficients, sd = piece.raw_coefficients(self.maximum.theta).tolist(), self._effect_sd(piece)
        if sd is None:
            return StoredSmooth(coefficients=coefficients)
        factor, size, covariances = self.maximum.factor, len(self._inverse), None
        if len(coefficients) * size <= _MOST_COVARIANCES:
            eliminated = slice(piece.own.start - size, piece.own.stop - size)
            own = self._inverse[piece.own] if piece.effect is None else -factor.reduced[eliminated] @ self._inverse
            covariances = self._stored(own.T).T.tolist()
        errors = np.sqrt(factor.inverse_diagonal[piece.own]).tolist()
        return StoredSmooth(coefficients=coefficients, sd=sd, std_errors=errors, covariances=covariances)

    def _limit_warning(self, name: str, flat: Flatness | None) -> Notice | None:
        parameter, survey = self.likelihood.family.parameters[name], self.maximum.survey
        if not flat and name not in survey.at_limit and name not in self.maximum.drift:
            return None
        domain, reached = parameter.domain, survey.at_limit.get(name)
        upward = reached.upward if reached else self.maximum.drift.get(name, bool(flat and flat.drift > 0))
        limit = next((own for own in parameter.limits if own.upward == upward), None)
        if not reached and name not in self.maximum.drift and flat and abs(flat.drift) < 3:
            message = f"The likelihood is level along {name}, so the data do not determine it. Use fewer terms."
            return Notice(code="parameter_undetermined", message=message)
        end = f"{domain.upper if upward else domain.lower:g}".replace("inf", "infinity")
        everywhere = limit and all(limit.is_reached(name, survey.ranges))
        constant = self.design.predictors[self.likelihood.free.index(name)].constant
        where = "" if constant or everywhere or (flat and flat.rows == self.design.rows) else " in some rows"
        message = f"The likelihood levels off as {name} runs to {end}{where}."
        if limit and limit.meaning:
            message += f" In that limit {self.likelihood.family.name} is {limit.meaning}."
        return Notice(code="parameter_at_limit", message=message)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
