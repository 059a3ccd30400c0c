"""All predictors' blocks as one system: where each coefficient sits, and the predictors that they give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from lssfit.errors import SpecError
from lssfit.numerics.arrays import Codes, Floats, Indices, Number
from lssfit.numerics.blocks import Banded, Block, Dense, Penalised
from lssfit.numerics.threads import by_shares, runs


@dataclass(frozen=True, eq=False)
class Predictor:
    linear: Dense  # orthogonal columns, each with a mean square of 1
    smooths: Sequence[Penalised]
    offset: Floats | float
    constant: bool  # An intercept alone, which is kept as a scalar.

    def take(self, rows: Indices) -> Predictor:
        """For a sample of the rows, on which the columns are only nearly orthogonal."""
        offset = self.offset[rows] if isinstance(self.offset, np.ndarray) else self.offset
        linear = Dense(self.linear.columns.take(rows, axis=1))
        return Predictor(linear, [own.take(rows) for own in self.smooths], offset, self.constant)


@dataclass(frozen=True, eq=False)
class Piece:
    """One block in the system. The solver works in `own` coordinates, and the block's columns in `raw` ones."""

    predictor: int
    block: Block
    smooth: Penalised | None
    own: slice
    raw: slice
    effect: int | None  # Its place among the random effects that are eliminated, if it is one.

    @property
    def transform(self) -> Floats | None:
        return self.smooth.transform if self.smooth else None

    def raw_coefficients(self, theta: Floats) -> Floats:
        return theta[self.own] if self.transform is None else self.transform @ theta[self.own]


class Design:
    def __init__(
        self,
        predictors: Sequence[Predictor],
        rows: int,
        most_coefficients: float = np.inf,
        *,
        located: Sequence[bool] | None = None,
        kin: Sequence[int] | None = None,
        groups: Codes | None = None,
    ) -> None:
        """The options are a mixture's. `located` marks the predictors of mu, and those that add up to one parameter
        have the same `kin`. The likelihood ties the rows of each of `groups` together.
        """
        self.located = np.arange(len(predictors)) == 0 if located is None else np.array(located)
        self.predictors = predictors
        self.rows = rows
        self.pieces = _place(predictors, groups)
        self.core = [piece for piece in self.pieces if piece.effect is None]
        self.effects = self.pieces[len(self.core) :]
        self.size = self.pieces[-1].own.stop
        if self.core[-1].own.stop > most_coefficients:
            raise SpecError(
                "formula_too_large",
                f"The model has {self.core[-1].own.stop:,} coefficients besides its largest random effect;"
                f" the limit is {most_coefficients:,}.",
            )
        self.by_predictor = [[piece for piece in self.pieces if piece.predictor == k] for k in range(len(predictors))]
        self.mass = np.concatenate([p.smooth.mass if p.smooth else np.full(p.block.size, rows) for p in self.pieces])
        self.owner = np.concatenate([np.full(p.own.stop - p.own.start, p.predictor) for p in self.pieces])
        # Between two predictors with the same blocks, half the products repeat the others.
        self.twins = {
            (j, k)
            for j, k in combinations(range(len(predictors)), 2)
            if predictors[j] is predictors[k] and predictors[j].smooths and not self.effects
        }
        self._kin = list(kin or range(len(predictors)))
        self.kin = np.array(self._kin)[self.owner]

    def is_constant(self, predictor: int) -> bool:
        """Whether it is an intercept that is the whole of its parameter."""
        return self.predictors[predictor].constant and self._kin.count(self._kin[predictor]) == 1

    def linear(self, predictor: int) -> Piece:
        return self.by_predictor[predictor][0]

    def piece_of(self, predictor: int, smooth: Penalised) -> Piece:
        return next(piece for piece in self.by_predictor[predictor] if piece.smooth is smooth)

    def predict(self, theta: Floats) -> Floats:
        """Every predictor's values on every row."""
        etas = np.empty((len(self.predictors), self.rows))
        self._fill(theta, list(etas), list)
        return etas

    def compact_predictors(self, theta: Floats, change: Callable[[list[Number]], list[Number]] = list) -> list[Number]:
        """As `predict`, but one that is constant is a scalar. `change` is applied to each run of rows."""
        first = change(next(self.predictions(theta, slice(0, 1)))[1])
        results = [np.empty(self.rows) if np.ndim(own) else own for own in first]
        self._fill(theta, results, change)
        return results

    def _fill(self, theta: Floats, results: list[Number], change: Callable[[list[Number]], list[Number]]) -> None:
        def fill(share: slice) -> None:
            for rows, values in self.predictions(theta, share):
                for result, value in zip(results, change(values), strict=True):
                    if np.ndim(result):
                        result[rows] = value

        by_shares(fill, self.rows)

    def predictions(self, theta: Floats, share: slice | None = None) -> Iterator[tuple[slice, list[Number]]]:
        """Every predictor's values, for one run of rows at a time."""
        raw = {piece: piece.raw_coefficients(theta) for piece in self.pieces}
        for rows in runs(self.rows, share):
            start, etas = rows.start, list[Number]()
            for predictor, pieces in zip(self.predictors, self.by_predictor, strict=True):
                if predictor.constant:
                    etas.append(predictor.linear.columns[0, 0] * raw[pieces[0]][0] + predictor.offset)
                    continue
                offset = predictor.offset
                eta = offset[rows].copy() if isinstance(offset, np.ndarray) else np.full(rows.stop - start, offset)
                for piece in pieces:
                    piece.block.multiply(raw[piece], start, eta)
                etas.append(eta)
            yield rows, etas


def _place(predictors: Sequence[Predictor], groups: Codes | None) -> list[Piece]:
    """Puts the random effects of the grouping with the most levels last, where their block is eliminated."""
    smooths = [(k, smooth) for k, predictor in enumerate(predictors) for smooth in predictor.smooths]
    indicators = [smooth.block for _, smooth in smooths if smooth.transform is None and _contains(smooth.block, groups)]
    largest = max(indicators, key=lambda block: block.size, default=None)

    def eliminated(smooth: Penalised | None) -> bool:
        return bool(smooth and largest and smooth.transform is None and _same_groups(smooth.block, largest))

    members: list[tuple[int, Block, Penalised | None]] = [(k, p.linear, None) for k, p in enumerate(predictors)]
    members += sorted([(k, smooth.block, smooth) for k, smooth in smooths], key=lambda member: eliminated(member[2]))
    pieces, own, raw, effects = [], slice(0, 0), slice(0, 0), 0
    for k, block, smooth in members:
        own = slice(own.stop, own.stop + (smooth.mass.size if smooth else block.size))
        raw = slice(raw.stop, raw.stop + block.size)
        pieces.append(Piece(k, block, smooth, own, raw, effects if eliminated(smooth) else None))
        effects += eliminated(smooth)
    return pieces


def _contains(effect: Banded, groups: Codes | None) -> bool:
    """Whether each group lies within one level. Otherwise the levels are not independent, and cannot be eliminated."""
    if groups is None:
        return True
    level = np.empty(groups.max() + 1, dtype=np.int32)
    level[groups] = effect.first
    return np.array_equal(level[groups], effect.first)


def _same_groups(a: Banded, b: Banded) -> bool:
    return a is b or np.array_equal(a.first, b.first)
