"""Whether the residuals are normal in every range of a covariate (Royston and Wright, 2000)."""

import math
from typing import Literal

from scipy import special

from lssfit.diagnostics.shapes import ASPECTS, z_statistics
from lssfit.errors import Plain
from lssfit.families.family import PARAMETERS
from lssfit.model.checks import Range, Ranges
from lssfit.model.stored import StoredModel

_ROWS_IN_A_RANGE = 40
_USUAL_RANGES = 10


class TestedRange(Range):
    z: list[float | None]
    """Of the mean, variance, skewness and kurtosis. The last two need 20 rows."""


class QTest(Plain):
    name: Literal["mean", "variance", "skewness", "kurtosis"]
    statistic: float
    """The sum of the ranges' squared z."""

    df: float
    """The ranges, less what the matching parameter spent on this covariate."""

    p_value: float | None


class QStatistics(Plain):
    covariate: str
    ranges: list[TestedRange]
    tests: list[QTest]


def usual_ranges(model: StoredModel, column: str, rows: int) -> int:
    """Enough to leave the tests some df, as far as the rows allow."""
    return max(2, min(rows // _ROWS_IN_A_RANGE, max(_USUAL_RANGES, math.ceil(2 * model.df_on("mu", column)))))


def q_statistics(model: StoredModel, by: Ranges) -> QStatistics:
    ranges = [TestedRange(**dict(own), z=z_statistics(own)) for own in by.ranges]
    tests = []
    for k, (name, parameter) in enumerate(zip(ASPECTS, PARAMETERS, strict=True)):
        scores = [z for own in ranges if (z := own.z[k]) is not None]
        spent = model.df_on(parameter, by.covariate)
        df = max(len(scores) - ((spent + 1) / 2 if spent and name == "variance" else spent), 0)
        statistic = sum(z * z for z in scores)
        p_value = float(special.chdtrc(df, statistic)) if df >= 1 else None
        tests.append(QTest.model_validate({"name": name, "statistic": statistic, "df": df, "p_value": p_value}))
    return QStatistics(covariate=by.covariate, ranges=ranges, tests=tests)
