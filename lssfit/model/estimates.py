"""From the solver's coordinates back to the user's: the stored predictors, their covariance and their coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.linalg import block_diag

from lssfit.fitting.design import Design, Piece
from lssfit.fitting.flatness import Flatness, flatness
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.problem import Problem
from lssfit.formula.layout import INTERCEPT
from lssfit.formula.smooths import RandomEffect, Smooth
from lssfit.model.columns import Columns
from lssfit.model.stored import StoredPredictor, StoredSmooth
from lssfit.model.summary import Coefficient, SmoothSummary
from lssfit.numerics.arrays import Floats, Indices, Number

_MOST_COVARIANCES = 20_000  # More would be most of the model's file.


@dataclass(frozen=True)
class Assembly:
    """One stored predictor. In a mixture it may be the sum of two of the design's."""

    columns: Columns
    predictors: list[int]  # in the order of the whitened columns
    origin: float = 0.0  # What the solver's intercept lacks.


@dataclass(frozen=True)
class Estimates:
    problem: Problem
    maximum: Maximum
    assemblies: dict[str, Assembly]
    size: float  # of the sample
    has_errors: bool = True  # False where the curvature is not the likelihood's

    @property
    def design(self) -> Design:
        return self.problem.design

    @cached_property
    def df(self) -> float:
        linear = sum(predictor.linear.size for predictor in self.design.predictors)
        shapes = sum(shape.df for own in self.assemblies.values() for shape in own.columns.layout.shapes)
        return linear + shapes + sum(max(df, 0) for df, _ in self.maximum.smooths.values())

    @cached_property
    def etas(self) -> list[Number]:
        return self.design.compact_predictors(self.maximum.theta)

    @cached_property
    def inverse(self) -> Floats:
        return self.maximum.factor.core_inverse()

    @cached_property
    def flat(self) -> list[Flatness | None]:
        """For each of the design's predictors."""
        linear = (self.design.linear(k).own for k in range(len(self.design.predictors)))
        unit = self.problem.mean_weight
        return [flatness(self.design, self.maximum, self.inverse[own, own], k, unit) for k, own in enumerate(linear)]

    def predictors(self) -> dict[str, StoredPredictor]:
        return {
            name: StoredPredictor(
                layout=own.columns.layout,
                centres=own.columns.whitened.centres.tolist(),
                coefficients=self._centred_coefficients(own).tolist(),
                smooths=[self._stored_smooth(piece) for piece in self._smooth_pieces(own)],
            )
            for name, own in self.assemblies.items()
        }

    def covariance(self) -> list[list[float]]:
        if not self.has_errors:
            return []
        return [row[: i + 1].tolist() for i, row in enumerate(self._stored(self._stored(self.inverse).T))]

    def coefficients(self, name: str, less: str | None = None) -> list[Coefficient]:
        """A predictor's, or their differences from those of another with the same columns."""
        chosen = [self.assemblies[own] for own in (name, less) if own]
        layout, whitened = chosen[0].columns.layout, chosen[0].columns.whitened
        estimates, transform = self._centred_coefficients(chosen[0]), whitened.transform.copy()
        if less:
            estimates, transform = estimates - self._centred_coefficients(chosen[1]), np.hstack([transform, -transform])
        if layout.intercept:
            estimates[0] -= whitened.centres @ estimates
            transform[0] -= whitened.centres @ transform
        predictors = [k for own in chosen for k in own.predictors]
        positions = self._positions(predictors)
        variances = ((transform @ self.inverse[positions[:, None], positions]) * transform).sum(axis=1)
        if any(self.flat[k] for k in predictors):
            sizes = (self.design.predictors[k].linear.size for k in predictors)
            blocks = [
                own.covariance if (own := self.flat[k]) else np.zeros((n, n))
                for k, n in zip(predictors, sizes, strict=True)
            ]
            variances[((transform @ block_diag(*blocks)) * transform).sum(axis=1) > variances / 2] = np.nan
        # An estimate that rests on an edge, or runs along a ridge, is nothing like normal.
        if self.maximum.survey.at_edge or any(self.problem.names[k] in self.maximum.drift for k in predictors):
            variances[:] = np.nan
        # Nor is one whose column was chosen from the response, or the intercept that goes with it.
        chosen_terms = {own.label for own in layout.shapes} | ({INTERCEPT} if layout.shapes else set())
        variances[[term in chosen_terms or not self.has_errors for term, _ in layout.columns]] = np.nan
        errors = np.sqrt(variances)
        p_values = 2 * special.stdtr(self.size - self.df, -np.abs(estimates / errors))
        return [
            Coefficient(name=column, estimate=estimate, std_error=finite(error), p_value=finite(p_value))
            for (_, column), estimate, error, p_value in zip(layout.columns, estimates, errors, p_values, strict=True)
        ]

    def smooths(self, name: str) -> list[SmoothSummary]:
        penalised = [
            SmoothSummary(
                name=smooth.name,
                df=max(self.maximum.smooths.get(piece, (0, 0))[0], 0),
                sd=self._effect_sd(piece),
                pivot=smooth.by_origin if isinstance(smooth, RandomEffect) and smooth.by else None,
            )
            for smooth, piece in self.smooth_pieces(name)
        ]
        shapes = self.assemblies[name].columns.layout.shapes
        return penalised + [SmoothSummary(name=own.label, df=own.df) for own in shapes]

    def smooth_pieces(self, name: str) -> list[tuple[Smooth, Piece]]:
        own = self.assemblies[name]
        return list(zip(own.columns.layout.smooths, self._smooth_pieces(own), strict=True))

    def _positions(self, predictors: list[int]) -> Indices:
        spans = [self.design.linear(k).own for k in predictors]
        return np.concatenate([np.arange(own.start, own.stop) for own in spans])

    def _stored(self, matrix: Floats) -> Floats:
        """From the solver's core coordinates to the stored coefficients, along the first axis."""
        parts: list[Floats] = []
        for own in self.assemblies.values():
            parts.append(own.columns.whitened.transform @ matrix[self._positions(own.predictors)])
            splines = [piece for piece in self._smooth_pieces(own) if piece.transform is not None]
            parts += [piece.raw_coefficients(matrix) for piece in splines]
        return np.concatenate(parts)

    def _smooth_pieces(self, own: Assembly) -> list[Piece]:
        pieces = {piece.smooth: piece for k in own.predictors for piece in self.design.by_predictor[k]}
        return [pieces[smooth] for smooth in own.columns.predictor.smooths]

    def centred_coefficients(self, name: str) -> Floats:
        return self._centred_coefficients(self.assemblies[name])

    def _centred_coefficients(self, own: Assembly) -> Floats:
        coefficients = own.columns.whitened.transform @ self.maximum.theta[self._positions(own.predictors)]
        coefficients[:1] += own.origin
        return coefficients

    def _effect_sd(self, piece: Piece) -> float | None:
        return self.maximum.smooths[piece][1] ** -0.5 if piece.transform is None else None

    def _stored_smooth(self, piece: Piece) -> StoredSmooth:
        coefficients, sd = piece.raw_coefficients(self.maximum.theta).tolist(), self._effect_sd(piece)
        if sd is None:
            return StoredSmooth(coefficients=coefficients)
        factor, size, covariances = self.maximum.factor, len(self.inverse), None
        if len(coefficients) * size <= _MOST_COVARIANCES:
            eliminated = slice(piece.own.start - size, piece.own.stop - size)
            own = self.inverse[piece.own] if piece.effect is None else -factor.reduced[eliminated] @ self.inverse
            covariances = self._stored(own.T).T.tolist()
        errors = np.sqrt(factor.inverse_diagonal[piece.own]).tolist()
        return StoredSmooth(coefficients=coefficients, sd=sd, std_errors=errors, covariances=covariances)


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
