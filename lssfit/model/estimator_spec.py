"""Ways to estimate a model other than by maximum penalised likelihood, and what each reports."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, FiniteFloat

from lssfit.errors import Plain, listed
from lssfit.limits import MOST_TREES

MOST_LISTED_ROWS = 1_000
_TUNED = {"lasso": "penalty", "boosting": "step", "anchor": "gamma"}


class _Strict(Plain):
    model_config = ConfigDict(strict=True)


class Lasso(_Strict):
    """Shrinks the terms, and leaves out those that do not earn their place."""

    kind: Literal["lasso"]
    tuning: Literal["bic", "cross_validation"] = "bic"
    penalty: FiniteFloat | None = Field(default=None, gt=0)
    """In place of `tuning`: the z-score that a term needs to enter."""

    folds: int = Field(default=5, ge=2, le=20)
    relax: bool = True
    """Afterwards, shrinks the terms that are clearly there by less."""


class Boosting(_Strict):
    """Builds the model in small steps, each on one term of one parameter."""

    kind: Literal["boosting"]
    steps: int | None = Field(default=None, ge=1, le=100_000)
    """Left out, cross-validation says when to stop."""

    rate: float = Field(default=0.1, ge=0.001, le=1)
    folds: int = Field(default=5, ge=2, le=20)


class Robust(_Strict):
    """Sets aside the rows that the rest make implausible."""

    kind: Literal["robust"]


class Anchor(_Strict):
    """Guards the fit of mu against shifts in the anchors."""

    kind: Literal["anchor"]
    anchors: list[str] = Field(min_length=1, max_length=100)
    """Columns, which need not be in a formula."""

    gamma: float | None = Field(default=None, ge=0, le=1e6)
    """1 is the plain fit. Left out, the one that serves the worst-fitted values of the anchors best."""


class Forest(_Strict):
    """Each parameter follows a forest on the covariates of all the formulas."""

    kind: Literal["forest"]
    trees: int = Field(default=100, ge=20, le=MOST_TREES)
    """For each parameter."""

    leaf: int | None = Field(default=None, ge=7)
    """The fewest rows in a leaf. Left out, 7, or up to 20 for many rows."""


Estimator = Annotated[Lasso | Boosting | Robust | Anchor | Forest, Field(discriminator="kind")]


class PathPoint(Plain):
    at: float
    """The lasso's penalty, boosting's steps or the anchor's gamma."""

    criterion: float
    """What was minimised: BIC, or a mean deviance for each row that was held out or is in the worst group."""


class EstimatorReport(Plain):
    kind: str
    chosen: float | None = None
    """The lasso's penalty, boosting's steps or the anchor's gamma."""

    path: list[PathPoint] | None = None
    selected: dict[str, list[str]] | None = None
    """By parameter, the terms of a lasso or of boosting that are not zero."""

    importance: dict[str, dict[str, float]] | None = None
    """By parameter, each term's or covariate's share of what boosting or a forest gained."""

    set_aside: list[int] | None = None
    """The first 1,000 rows to which a robust fit gave no weight."""

    n_set_aside: int | None = None
    n_pulled_in: int | None = None

    @property
    def lines(self) -> list[str]:
        """For people."""
        lines = []
        if self.chosen is not None:
            lines.append(f"{self.kind} at {_TUNED.get(self.kind, '')} {self.chosen:.4g}")
        if self.n_set_aside is not None:
            rows = f": {listed(self.set_aside[:8])}{', …' * (self.n_set_aside > 8)}" if self.set_aside else ""
            lines.append(f"{self.kind}: {self.n_pulled_in} rows pulled in, and {self.n_set_aside:,} set aside{rows}")
        for name, shares in (self.importance or {}).items():
            if shares:
                lines.append(
                    f"importance for {name}: {listed([f'{term} {share:.0%}' for term, share in shares.items()])}"
                )
        return lines
