"""The ``fit`` records of `best_subset` and `compare`."""

import numpy as np

from penreg.models.compare.results import Comparison, Entry
from penreg.models.subset.results import SubsetResults
from penreg.models.training import Training
from penreg.storage.records import path_record, read_path, read_validation, validation_record
from penreg.storage.rules import Record

_ENTRY_FIELDS = "label", "unit", "note", "mse", "se", "excess_se", "size"


def subset_record(fit: SubsetResults) -> Record:
    """The record of a `best_subset` result."""
    return {
        "method": fit.method,
        "path": path_record(fit.solution),
        "validation": validation_record(fit.validation),
        "point": fit.position(fit.size),
        "choice": fit.choice,
        "members": fit.members,
        "forced": np.flatnonzero(fit.forced),
        "constant": fit.constant,
        "dependent": fit.dependent,
        "rank": fit.rank,
        "error_variance": fit.noise_variance,
    }


def read_subset(fit: Record, training: Training) -> SubsetResults:
    """The result, standing where it stood."""
    p = len(training.spec.names)
    path = read_path(fit["path"], p)
    return SubsetResults(
        training=training,
        solution=path,
        point=path.select([fit["point"]]),
        validation=read_validation(fit["validation"]),
        noise=fit["error_variance"],
        method=fit["method"],
        members=fit["members"],
        forced=np.isin(np.arange(p), fit["forced"]),
        rank=fit["rank"],
        constant=fit["constant"],
        dependent=fit["dependent"],
        choice=fit["choice"],
    )


def comparison_record(found: Comparison) -> Record:
    """The record of a comparison. It has no fold's own error, since a fold may be a single row."""
    return {
        "outer_folds": found.n_folds,
        "inner_folds": found.inner_cv,
        "choice": found.choice,
        "methods": [{name: getattr(e, name) for name in _ENTRY_FIELDS} for e in found.entries],
    }


def read_comparison(found: Record, training: Training) -> Comparison:
    """The comparison."""
    return Comparison(
        training=training,
        entries=tuple(Entry(**method) for method in found["methods"]),
        choice=found["choice"],
        n_folds=found["outer_folds"],
        inner_cv=found["inner_folds"],
    )
