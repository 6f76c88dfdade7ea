"""What a user should know about a penalised fit, as sentences."""

from typing import TYPE_CHECKING

import numpy as np

from penreg.core.errors import listing
from penreg.core.path import Path

if TYPE_CHECKING:
    from penreg.models.penalized.results import PenalizedResults


def remarks(fit: "PenalizedResults") -> list[str]:
    """All the notes on the fit itself, after those on its data."""
    paths = [fit.solution, *filter(None, [fit.point])]
    return [*_constant(fit), *_grid(fit), *_choice(fit), *troubles(fit, *paths)]


def troubles(fit: "PenalizedResults", *paths: Path) -> list[str]:
    """The notes that are warnings too, for the models in `paths`."""
    found = []
    if unsolved := {lam for path in paths for lam in path.unsolved}:
        found.append(
            f"The solver fell short of the optimum at {_lambdas(unsolved)}, so the coefficients "
            "there are approximate. Nearly dependent columns are the usual cause."
        )
    if fit.folds_unsolved and paths[0] is fit.solution:
        found.append(
            "The solver fell short of the optimum in some folds, so the held-out scores are "
            "approximate."
        )
    if separating := {lam for path in paths for lam in fit.separating if lam in path.tuning}:
        what = "the zero counts from the rest" if fit.family.name == "poisson" else "the classes"
        found.append(
            f"The predictors separate {what} at {_lambdas(separating)}. Only the penalty keeps "
            "the coefficients finite, and they grow without limit as lambda nears 0."
        )
    return found


def _lambdas(values: set[float]) -> str:
    if len(values) == 1:
        return f"lambda {max(values):.4g}"
    return f"{len(values):,} lambdas from {max(values):.4g} to {min(values):.4g}"


def _constant(fit: "PenalizedResults") -> list[str]:
    names = [fit.training.spec.names[j] for j in np.flatnonzero(fit.solution.deviations == 0)]
    if len(names) == 1:
        return [f"The column {names[0]} is constant, so its coefficient is 0."]
    if names:
        return [f"These columns are constant, so their coefficients are 0: {listing(names)}."]
    return []


def _grid(fit: "PenalizedResults") -> list[str]:
    path, found = fit.solution, []
    if path.ended:
        found.append(f"The path ends early, after {len(path):,} lambdas, because {path.ended}.")
    if fit.relaxation and fit.relaxation.unrelaxed:
        found.append(
            f"The fit is not relaxed at {_lambdas(set(fit.relaxation.unrelaxed))}, where the "
            "selected columns are too many, or separate the response, and so have no unpenalised "
            "fit."
        )
    if not fit.choices or len(path) == 1:
        return found
    best = fit.named_choice("min").position
    if best == len(path) - 1 and path.tuning[best] > 0:
        shortened = path.ended or not fit.default_grid
        advice = "smaller values in lam" if shortened else "a smaller lambda_min_ratio"
        found.append(
            f"The best score is at the last lambda tried, so a smaller one may do better. "
            f"To extend the grid, give {advice}."
        )
    elif best == 0 and path.nonzero[0] and (fit.l1_ratio == 0 or not fit.default_grid):
        found.append(
            "The best score is at the largest lambda tried, so a larger one may do better."
        )
    return found


def _choice(fit: "PenalizedResults") -> list[str]:
    if fit.point is None:
        return ["No lambda is chosen, since there was no validation. Choose one with at()."]
    if fit.point.nonzero[0]:
        return []
    where = f"The {fit.choice} choice" if fit.choice else f"The model at lambda {fit.lam:.4g}"
    rest = ", so it has only the intercept" * fit.training.spec.intercept
    sentence = f"{where} selects no predictor{rest}."
    if fit.choice == "1se" and (count := fit.at("min").chosen.nonzero[0]):
        sentence += f" The min choice selects {count:,}: see at('min')."
    return [sentence]
