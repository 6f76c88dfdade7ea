"""The records that every kind of result shares: paths and their validation."""

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.path import Path
from penreg.core.validation import Validation
from penreg.storage.rules import Record


def path_record(path: Path) -> Record:
    """A ``path`` record."""
    return {
        "tuning": path.tuning,
        "intercepts": path.intercepts,
        "columns": path.columns.astype(np.int64),
        "coefficients": path.coefs,
        "deviance": path.deviance,
        "null_deviance": path.null_deviance,
        "df": path.df,
        "ended": path.ended,
        "unsolved": path.unsolved,
    }


def read_path(path: Record, width: int, deviations: Floats | None = None) -> Path:
    """The path of a design with `width` columns."""
    return Path(
        tuning=path["tuning"],
        intercepts=path["intercepts"],
        columns=path["columns"],
        coefs=path["coefficients"],
        width=width,
        deviance=path["deviance"],
        null_deviance=path["null_deviance"],
        df=path["df"],
        ended=path["ended"],
        unsolved=path["unsolved"],
        deviations=deviations,
    )


def validation_record(validation: Validation | None) -> Record | None:
    """A ``validation`` record. It has no fold's own loss, since a fold may be a single row."""
    if validation is None:
        return None
    return {
        "measure": validation.measure,
        "label": validation.label,
        "larger_is_better": validation.larger_is_better,
        "folds": validation.n_folds,
        "mean": validation.mean,
        "se": validation.se,
        "unsolved": validation.unsolved,
    }


def read_validation(validation: Record | None) -> Validation | None:
    """The validation, if there was any."""
    if validation is None:
        return None
    return Validation(
        measure=validation["measure"],
        label=validation["label"],
        larger_is_better=validation["larger_is_better"],
        n_folds=validation["folds"],
        mean=validation["mean"],
        se=validation["se"],
        unsolved=validation["unsolved"],
    )
