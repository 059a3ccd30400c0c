"""A model together with the rows that it was fitted to."""

import hashlib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.errors import DataError, LssfitError, quoted
from lssfit.formula.syntax import Name
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.blend import Blend
from lssfit.model.checks import Identity
from lssfit.model.distribution import Distribution
from lssfit.model.groups import group_codes
from lssfit.model.placement import log_likelihoods
from lssfit.model.plan import Plan, plan
from lssfit.model.posterior import by_bayes
from lssfit.model.predict import Scorer
from lssfit.model.sample import Sample, select_rows
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Codes, Floats
from lssfit.tables.table import Column, ColumnType, Numeric, Table


@dataclass(frozen=True)
class Fitted:
    model: StoredModel
    sample: Sample
    distribution: Distribution

    @classmethod
    def on(cls, model: StoredModel, sample: Sample) -> Fitted:
        with np.errstate(all="ignore"):
            return cls(model, sample, Scorer(model).of_training_rows(sample.rows))

    @cached_property
    def predictors(self) -> dict[str, Floats]:
        """Each free parameter's values on the scale of its link, or just one if it is constant. Not for a mixture."""
        parameters = zip(self.sample.response.family.parameters.items(), self.distribution.parameters, strict=True)
        with np.errstate(all="ignore"):
            return {
                name: own.link.apply(values[:, 0])
                for (name, own), values in parameters
                if name in self.model.predictors
            }

    def as_start(self) -> dict[str, Floats] | None:
        """For a similar model. None where a search could not come back from it, as from a shape at its limit."""
        stuck = any(own.code.startswith(("parameter_", "smoothing_")) for own in self.model.summary.warnings)
        return None if stuck or self.model.spec.mixture else self.predictors

    @cached_property
    def groups(self) -> Codes | None:
        mixture = self.model.spec.mixture
        return None if not mixture or mixture.group is None else group_codes(self.sample.rows, mixture.group)

    @cached_property
    def posterior(self) -> Floats:
        """(rows, components); without columns unless the model is a mixture."""
        sample, blend = self.sample, self.distribution
        if not isinstance(blend, Blend):
            return np.empty((sample.rows.count, 0))
        with np.errstate(all="ignore"):
            logs = np.hstack([log_likelihoods(part, sample.observed) for part in blend.parts])
            logs *= 1 if self.groups is None or sample.weights is None else sample.weights[:, None]
            log_weights = np.hstack(np.broadcast_arrays(*blend.log_weights))
            return by_bayes(logs, log_weights, self.groups, np.full(sample.rows.count, True))


def plan_of(model: StoredModel, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS) -> Plan:
    """That of the fit, on the same rows."""
    return replace(plan(model.spec, types, limits), also_complete=tuple(model.checked.identity.columns))


def reunited(
    model: StoredModel, table: Table, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS
) -> Fitted:
    """`types` are of all the dataset's columns, and `table` has at least those of the model's identity."""
    identity, advice = model.checked.identity, "Give the data that the model was fitted to, in the same order."
    try:
        if absent := [name for name in identity.columns if name not in table.columns]:
            raise DataError("unknown_column", f"There is no column {absent[0]!r}.")
        sample = select_rows(plan_of(model, types, limits), table)
        if identify(sample).responses != identity.responses:
            raise DataError("different_rows", "The responses or weights are not the same.")
        for name in model.fixed_covariates:
            if checksum(sample.rows.table.columns[name]) != model.checked.extents[Name(name).text].checksum:
                raise DataError("different_rows", f"The values of {quoted(name)} are not the same.")
        return Fitted.on(model, sample)
    except LssfitError as error:
        raise DataError("different_rows", f"{error.detail} {advice}") from None


def checksum(column: Column) -> int:
    if isinstance(column, Numeric):
        return zlib.crc32(np.ascontiguousarray(column.values).data)
    each = np.array([zlib.crc32(level.encode(errors="surrogatepass")) for level in column.levels], dtype=np.uint32)
    return zlib.crc32(each[column.codes].data)


def identify(sample: Sample) -> Identity:
    spec, support, seen = sample.response.spec, sample.response.law.support, sample.observed
    responses = hashlib.sha256((sample.recorded + 0.0).data)
    if sample.weights is not None and (sample.weights != 1).any():
        responses.update(sample.weights.tobytes())
    # A count is the same as a measurement that was rounded to 1.
    measure = hashlib.sha256(repr(float(spec.resolution or support.whole)).encode())
    measure.update(np.packbits(sample.dense).data)
    if spec.censoring and seen.lower is not None:
        for side, name in spec.censoring:
            if name is not None:
                measure.update(side.encode() + (sample.rows.column(name) + 0.0).tobytes())
    return Identity(columns=sample.columns, responses=responses.hexdigest(), measure=measure.hexdigest())
