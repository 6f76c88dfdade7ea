"""The relaxed fit of Hastie, Tibshirani and Tibshirani (2020): its blend, and how it is tuned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penreg.core.families import Family
from penreg.core.moments import Data, Moments
from penreg.core.path import Path
from penreg.core.validation import Validation

#: cv.glmnet's values of gamma.
GAMMAS = (0.0, 0.25, 0.5, 0.75, 1.0)


def blend(path: Path, refits: Path, gammas: Sequence[float]) -> Path:
    """Gamma times `path` plus 1 - gamma times its `refits`: L models for each gamma in turn.

    A lambda without a refit keeps its penalised model. The deviance is exact for least squares
    without limits; `measured` makes it so for the rest.
    """
    at = np.isin(path.tuning, refits.tuning)
    intercepts, coefs, deviance = path.intercepts.copy(), path.coefs.copy(), path.deviance.copy()
    intercepts[at], coefs[:, at], deviance[at] = refits.intercepts, refits.coefs, refits.deviance
    return replace(
        path,
        tuning=np.tile(path.tuning, len(gammas)),
        intercepts=np.concatenate([g * path.intercepts + (1 - g) * intercepts for g in gammas]),
        coefs=np.concatenate([g * path.coefs + (1 - g) * coefs for g in gammas], axis=1),
        deviance=np.concatenate([g * g * path.deviance + (1 - g * g) * deviance for g in gammas]),
        df=None,
        unsolved=tuple(sorted({*path.unsolved, *refits.unsolved}, reverse=True)),
    )


def measured(path: Path, data: Data, family: Family) -> Path:
    """`path`, with the deviance that its models have on `data`."""
    if isinstance(data, Moments):
        return replace(path, deviance=data.rss(path))
    deviance, weights = np.zeros(len(path)), data.w
    for at in np.array_split(np.arange(len(weights)), 1 + len(weights) // 4096):
        deviance += weights[at] @ family.deviance(data.y[at], path.link(data.x, data.offset, at))
    return replace(path, deviance=deviance)


def by_gamma(validation: Validation, count: int) -> list[Validation]:
    """The validation of a `blend`, cut into one for each of its `count` gammas."""
    length = len(validation.mean) // count
    losses, held_out = validation.losses, validation.held_out
    return [
        replace(
            validation,
            mean=validation.mean[part],
            se=validation.se[part],
            losses=None if losses is None else losses[:, part],
            held_out=None if held_out is None else held_out[:, part],
        )
        for part in (slice(g * length, (g + 1) * length) for g in range(count))
    ]


def choose(validations: Sequence[Validation]) -> dict[str, tuple[int, int]]:
    """The positions (gamma, lambda) of ``"min"`` and ``"1se"``, given ascending gammas.

    As in cv.glmnet, the simpler of two models has the larger lambda or else the larger gamma.
    """
    count = len(validations)
    mean = np.column_stack([each.mean for each in validations[::-1]]).ravel()
    se = np.column_stack([each.se for each in validations[::-1]]).ravel()
    if count > 1:
        # Lambdas that share their active sets have one refit, and so must tie despite rounding.
        best = mean[replace(validations[0], mean=mean).best]
        mean = np.where(np.abs(mean - best) <= 1e-12 * best, best, mean)
    joint = replace(validations[0], mean=mean, se=se)
    places = {"min": joint.best, "1se": joint.one_se}
    return {name: (count - 1 - k % count, k // count) for name, k in places.items()}
