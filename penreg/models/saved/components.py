"""The ``fit`` records of `pcr`, `plsr` and `pca`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from penreg.core.arrays import Bools, Floats
from penreg.core.components import Components
from penreg.core.spec import DesignSpec
from penreg.models.components.results import ComponentResults
from penreg.models.pca import PCAResults
from penreg.models.saved.rows import LONE, Withheld, announce_withheld, has_lone_level, if_known
from penreg.models.training import Training
from penreg.storage.records import path_record, read_path, read_validation, validation_record
from penreg.storage.rules import Record

_WITHHELD: Any = Withheld("loadings")
#: With this leverage on the components, a row that a column marks can be read almost exactly.
_NEARLY_LONE = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class _BareComponents(Components):
    """Components without their directions. `stretch` only tells constant columns from the rest."""

    explained: Floats

    @property
    def x_squares(self) -> Floats:
        return self.explained


def regression_record(fit: ComponentResults) -> Record:
    """The record of a `pcr` or `plsr` result."""
    return {
        "method": "plsr" if fit.partial else "pcr",
        "components": _components_record(fit.components, fit.training),
        "path": path_record(fit.solution),
        "validation": validation_record(fit.validation),
        "adjusted_msep": fit.adjusted,
        "segments": fit.segments,
        "point": None if fit.point is None else fit.ncomp,
        "response_variance": fit.variance,
        "ncomp_asked": fit.asked,
        "ncomp_possible": fit.limit,
        "error_variance": if_known(lambda: fit.noise_variance),
    }


def read_regression(fit: Record, training: Training) -> ComponentResults:
    """The result, standing where it stood."""
    p = len(training.spec.names)
    path = read_path(fit["path"], p)
    return ComponentResults(
        training=training,
        solution=path,
        point=None if fit["point"] is None else path.select([fit["point"]]),
        validation=read_validation(fit["validation"]),
        noise=fit["error_variance"],
        components=_read_components(fit["components"], p),
        partial=fit["method"] == "plsr",
        variance=fit["response_variance"],
        limit=fit["ncomp_possible"],
        asked=fit["ncomp_asked"],
        segments=fit["segments"],
        adjusted=fit["adjusted_msep"],
    )


def pca_record(fit: PCAResults) -> Record:
    """The record of a `pca` result."""
    components = _components_record(fit.components, fit.training)
    return {"components": components, "axis_squares": fit.squares}


def read_pca(fit: Record, training: Training) -> PCAResults:
    """The result."""
    components = _read_components(fit["components"], len(training.spec.names))
    return PCAResults(training, components, fit["axis_squares"])


def _components_record(found: Components, training: Training) -> Record:
    return {
        "score_squares": found.squares,
        "x_squares": found.x_squares,
        "slopes": found.slopes,
        "x_total": found.x_total,
        "y_total": found.y_total,
        "weight": found.weight,
        "constant": np.flatnonzero(found.stretch == 0),
        "directions": _directions(found, training),
    }


def _directions(found: Components, training: Training) -> Record | None:
    if isinstance(found, _BareComponents):
        return None
    if _singles_out_a_row(found, training):
        announce_withheld("loadings", "loadings or transform()")
        return None
    return {
        "centres": found.centre[:-1],
        "response_centre": found.centre[-1],
        "multipliers": found.stretch,
        "projection": found.projection,
        "loadings": found.loadings,
    }


def _read_components(found: Record, p: int) -> Components:
    shared = {name: found[name] for name in ("slopes", "x_total", "y_total", "weight")}
    shared["squares"] = found["score_squares"]
    if directions := found["directions"]:
        return Components(
            centre=np.append(directions["centres"], directions["response_centre"]),
            stretch=directions["multipliers"],
            projection=directions["projection"],
            loadings=directions["loadings"],
            **shared,
        )
    varying = np.ones(p)
    varying[found["constant"]] = 0
    return _BareComponents(
        centre=_WITHHELD,
        stretch=varying,
        projection=_WITHHELD,
        loadings=_WITHHELD,
        explained=found["x_squares"],
        **shared,
    )


def _singles_out_a_row(found: Components, training: Training) -> bool:
    """Loadings and their sums of squares are the cross-products, as far as the components go."""
    rows = if_known(lambda: training.rows("Saving"))
    if rows is None:
        return has_lone_level(training.spec, found.centre, found.weight)
    spread = np.square(found.scores(rows.x)) @ (1 / found.squares)
    leverage = rows.w * (spread + found.centre.any() / found.weight)
    if leverage.max() <= _NEARLY_LONE:
        return False
    # In wide data every row has a leverage near 1, but by a combination that nobody could know.
    n, p = rows.x.shape
    if n > p + 1 and leverage.max() > LONE:
        return True
    return bool((leverage[_marked_rows(rows.x, training.spec)] > _NEARLY_LONE).any())


def _marked_rows(x: Floats, spec: DesignSpec) -> Bools:
    """The rows that alone differ from all others in some column, or in the sum of some term."""
    wide = [term for term in spec.formula_terms if term.stop - term.start > 1]
    sums = [x[:, term.start : term.stop].sum(axis=1, keepdims=True) for term in wide]
    marked = np.zeros(len(x), bool)
    for columns in (x, *sums):
        odd = columns != np.median(columns[:3], axis=0)
        marked |= odd[:, odd.sum(axis=0) == 1].any(axis=1)
    return marked
