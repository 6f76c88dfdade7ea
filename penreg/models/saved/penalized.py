"""The ``fit`` record of a lasso, ridge or elastic-net result."""

from typing import Any

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.families import FAMILIES, GAUSSIAN
from penreg.core.path import Path
from penreg.models.penalized.results import Choice, MixScore, PenalizedResults, Relaxation
from penreg.models.saved.rows import if_known
from penreg.models.training import Training
from penreg.solvers.penalty import Penalty
from penreg.storage.records import path_record, read_path, read_validation, validation_record
from penreg.storage.rules import Record
from penreg.tuning.roc import Curve

_MIX_FIELDS = "l1_ratio", "lam", "mean", "se", "nonzero"
#: A full ROC curve has a step for each row, which shows its class and its weight.
_ROWS_PER_STEP, _MOST_STEPS = 10, 100


def record(fit: PenalizedResults) -> Record:
    """The record, with the degrees of freedom and the error variance worked out now."""
    relaxation, penalty = fit.relaxation, fit.penalty
    blends = [fit.blended(k) for k in range(len(relaxation.gammas))] if relaxation else [fit]
    records = [
        {
            "gamma": each.gamma,
            "path": path_record(each.solution),
            "validation": validation_record(each.validation),
            "effective_df": _effective_df(each, each.solution),
        }
        for each in blends
    ]
    return {
        "family": fit.family.name,
        "l1_ratio": penalty.mix,
        "standardize": penalty.standardize,
        "penalty_factors": penalty.factors,
        "lower": penalty.lower,
        "upper": penalty.upper,
        "default_grid": fit.default_grid,
        "deviations": fit.solution.deviations,
        "relaxed": relaxation is not None,
        "blends": records,
        "blend": fit.blend,
        "chosen": _chosen_record(fit, records[fit.blend]["effective_df"]),
        "choice": fit.choice,
        "choices": [_choice_record(choice, fit.nobs) for choice in fit.choices],
        "mixes": [{name: getattr(mix, name) for name in _MIX_FIELDS} for mix in fit.mix_scores],
        "unrelaxed": relaxation.unrelaxed if relaxation else (),
        "separating": fit.separating,
        "folds_unsolved": fit.folds_unsolved,
        "saturated_loglik": fit.saturated,
        "error_variance": if_known(lambda: fit.noise_variance) if fit.family == GAUSSIAN else None,
    }


def read(fit: Record, training: Training) -> PenalizedResults:
    """The result, standing where it stood."""
    shared = len(training.spec.names), fit["deviations"]
    blends, blend, chosen = fit["blends"], fit["blend"], fit["chosen"]
    gammas = tuple(each["gamma"] for each in blends)
    paths = tuple(read_path(each["path"], *shared) for each in blends)
    validations = [read_validation(each["validation"]) for each in blends]
    relaxation = Relaxation(gammas, paths, tuple(filter(None, validations)), fit["unrelaxed"])
    return PenalizedResults(
        training=training,
        solution=paths[blend],
        point=chosen and read_path(chosen["path"], *shared),
        validation=validations[blend],
        family=FAMILIES[fit["family"]],
        noise=fit["error_variance"],
        penalty=Penalty(
            mix=fit["l1_ratio"],
            factors=fit["penalty_factors"],
            lower=fit["lower"],
            upper=fit["upper"],
            standardize=fit["standardize"],
            intercept=training.spec.intercept,
        ),
        default_grid=fit["default_grid"],
        choices=tuple(map(_read_choice, fit["choices"])),
        choice=fit["choice"],
        mix_scores=tuple(MixScore(**mix) for mix in fit["mixes"]),
        relaxation=relaxation if fit["relaxed"] else None,
        blend=blend,
        saturated=fit["saturated_loglik"],
        separating=fit["separating"],
        folds_unsolved=fit["folds_unsolved"],
        known_df=_known_df([*blends, *([chosen | {"gamma": gammas[blend]}] if chosen else [])]),
    )


def _effective_df(fit: PenalizedResults, path: Path) -> Floats | None:
    return if_known(lambda: fit.df_of(path).astype(float))


def _chosen_record(fit: PenalizedResults, grid_df: Any) -> Record | None:
    if fit.point is None:
        return None
    on_grid = fit.solution.tuning == fit.lam
    known = on_grid.any() and grid_df is not None
    df = grid_df[on_grid][:1] if known else _effective_df(fit, fit.point)
    return {"path": path_record(fit.point), "effective_df": df}


def _known_df(blends: list[Record]) -> dict[tuple[float, float], float] | None:
    if any(each["effective_df"] is None for each in blends):
        return None
    return {
        (each["gamma"], lam): df
        for each in blends
        for lam, df in zip(each["path"]["tuning"].tolist(), each["effective_df"], strict=True)
    }


def _choice_record(choice: Choice, n: int) -> Record:
    roc = choice.roc and _outline(choice.roc, n)
    return {"name": choice.name, "blend": choice.blend, "point": choice.position, "roc": roc}


def _outline(curve: Curve, n: int) -> Record:
    """The curve at equal distances along its length, with its exact area."""
    steps = min(max(n // _ROWS_PER_STEP, 1), _MOST_STEPS)
    false, true = curve.false, curve.true
    if len(false) != steps + 1 or not np.allclose(np.diff(false + true), 2 / steps):
        along = np.linspace(0, 2, steps + 1)
        false, true = (np.interp(along, false + true, rates) for rates in (false, true))
    return {"false": false, "true": true, "area": curve.area}


def _read_choice(choice: Record) -> Choice:
    roc = choice["roc"] and Curve(*(choice["roc"][name] for name in ("false", "true", "area")))
    return Choice(choice["name"], choice["point"], choice["blend"], roc)
