"""The ``fit`` record of a result of `lm` or `step`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import listing, warn
from penreg.formula import NewRows
from penreg.models.lm.inference import ResidualTests
from penreg.models.lm.results import LinearResults, Move
from penreg.models.saved.rows import LONE, Withheld, announce_withheld, has_lone_level
from penreg.models.training import Training
from penreg.solvers.triangle import LeastSquares, Triangle
from penreg.storage.records import path_record, read_path
from penreg.storage.rules import Record

_TEST_FIELDS = (
    *("omnibus", "omnibus_p", "skew", "kurtosis"),
    *("durbin_watson", "jarque_bera", "jarque_bera_p"),
)
_MOVE_FIELDS = "change", "df_resid", "rss", "score"
_WHAT = "cross-products of the columns"
_WITHHELD: Any = Withheld(_WHAT)


@dataclass(frozen=True, eq=False, kw_only=True)
class _BareTriangle(Triangle):
    """A factor that tells only which columns vary: `varying` is 1 for those, and 0 for the rest."""

    varying: Floats

    @property
    def width(self) -> int:
        return len(self.varying)

    @property
    def norms(self) -> Floats:
        return self.varying

    @property
    def floors(self) -> Floats:
        return np.zeros(self.width)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BareLinearResults(LinearResults):
    """A loaded fit that has its standard errors, but not the cross-products behind them."""

    standard_errors: Floats

    @property
    def _errors(self) -> Floats:
        return self.standard_errors

    @property
    def covariance_root(self) -> Floats:
        return _WITHHELD

    def _check_estimable(self, new: NewRows) -> None:
        if len(aliased := self.least_squares.aliased):
            names = listing(self.training.spec.names[j] for j in aliased)
            warn(
                f"The fit could not estimate {names}. New rows are predicted as if those "
                "coefficients were 0."
            )


def record(fit: LinearResults) -> Record:
    """The record, with the tests of the residuals worked out now."""
    solved, triangle, tests = fit.least_squares, fit.triangle, fit.residual_tests
    first, errors = int(fit.training.spec.intercept), fit.bse.to_numpy()
    return {
        "path": path_record(fit.solution),
        "constant": np.flatnonzero(triangle.norms <= triangle.floors),
        "intercept_error": errors[0] if first else None,
        "standard_errors": errors[first + solved.kept],
        "effects": solved.effects,
        "df_resid": solved.df_resid,
        "count": triangle.count,
        "weight": triangle.weight,
        "residual_tests": tests and {name: getattr(tests, name) for name in _TEST_FIELDS},
        "criterion": fit.criterion,
        "steps": [{name: getattr(move, name) for name in _MOVE_FIELDS} for move in fit.moves],
        "cross_products": _cross_products(fit),
    }


def read(fit: Record, training: Training) -> LinearResults:
    """The result; one that refuses whatever needs the cross-products, if they were left out."""
    p, products = len(training.spec.names), fit["cross_products"]
    path = read_path(fit["path"], p)
    kept = path.columns
    solved = LeastSquares(
        kept=kept,
        aliased=np.delete(np.arange(p), kept),
        factor=products["factor"] if products else _WITHHELD,
        effects=fit["effects"],
        aliases=products["aliases"] if products else _WITHHELD,
        slopes=path.coefs[:, 0],
        constant=float(path.intercepts[0]),
        rss=float(path.deviance[0]),
        df_resid=fit["df_resid"],
    )
    shared = {
        "training": training,
        "solution": path,
        "point": path,
        "noise": solved.variance,
        "least_squares": solved,
        "moves": tuple(Move(**step) for step in fit["steps"]),
        "criterion": fit["criterion"],
        "known_tests": fit["residual_tests"] and ResidualTests(**fit["residual_tests"]),
    }
    if products:
        r = np.column_stack([products["root"], products["response_root"]])
        means = np.append(products["means"], products["response_mean"])
        return LinearResults(triangle=Triangle(r, means, fit["weight"], fit["count"]), **shared)
    varying, errors = np.ones(p), np.full(p, np.nan)
    varying[fit["constant"]], errors[kept] = 0, fit["standard_errors"]
    return BareLinearResults(
        triangle=_BareTriangle(_WITHHELD, _WITHHELD, fit["weight"], fit["count"], varying=varying),
        standard_errors=np.append([fit["intercept_error"]] * training.spec.intercept, errors),
        **shared,
    )


def _cross_products(fit: LinearResults) -> Record | None:
    if isinstance(fit, BareLinearResults):
        return None
    if _singles_out_a_row(fit):
        announce_withheld(_WHAT, "intervals for predictions, cov_params() or vif()")
        return None
    r, means = fit.triangle.r, fit.triangle.mean
    return {
        "means": means[:-1],
        "response_mean": means[-1],
        "root": r[:, :-1],
        "response_root": r[:, -1],
        "factor": fit.least_squares.factor,
        "aliases": fit.least_squares.aliases,
    }


def _singles_out_a_row(fit: LinearResults) -> bool:
    triangle, design = fit.triangle, fit.training.design
    if design is None:
        lone = has_lone_level(fit.training.spec, triangle.mean, triangle.weight)
        return lone or not fit.df_resid
    # The stored factor is centred even without an intercept.
    solved = triangle.solve()
    rows = design.verified()
    for start in range(0, len(rows.y), 2**14):
        block = slice(start, start + 2**14)
        scores = (rows.x[block] - triangle.mean[:-1])[:, solved.kept] @ solved.inverse
        spread = 1 / triangle.weight + np.einsum("ij,ij->i", scores, scores)
        if (rows.w[block] * spread > LONE).any():
            return True
    return False
