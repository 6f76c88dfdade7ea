"""The result of `cv_glmnet`, with R's fields and printout."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from penreg.core.arrays import Ints
from penreg.core.families import MULTINOMIAL
from penreg.core.validation import Validation
from penreg.models.penalized import PenalizedResults
from penreg.r.calls import Called
from penreg.r.containers import RList
from penreg.r.glmnet_fit import Glmnet, table_text
from penreg.r.objects import RFrame, RObject, RSeries
from penreg.r.state import settings
from penreg.tuning.folds import Folds
from penreg.tuning.measures import Measure
from penreg.tuning.relax import choose

_CHOICES = ["min", "1se"]


@dataclass(frozen=True, eq=False, repr=False)
class Curve(RObject):
    """The held-out error at each lambda."""

    lambda_: RSeries
    cvm: RSeries
    cvsd: RSeries
    cvup: RSeries
    cvlo: RSeries
    nzero: RSeries


@dataclass(frozen=True, eq=False, repr=False)
class Relaxed(RObject):
    """A `Curve` for each gamma, and the choices of lambda and gamma together."""

    statlist: RList
    gamma: RSeries
    lambda_min: float
    lambda_1se: float
    gamma_min: float
    gamma_1se: float
    nzero_min: int
    nzero_1se: int
    index: RFrame


@dataclass(frozen=True, eq=False, repr=False)
class CvGlmnet(Called, Curve):
    """The result of `cv_glmnet`, with the fields of R's. See `cv_glmnet` for the list."""

    name: str
    glmnet_fit: Glmnet
    lambda_min: float
    lambda_1se: float
    index: RFrame
    fit_preval: Any
    foldid: Ints | None
    relaxed: Relaxed | None
    _folds: Folds
    _measure: str

    def _after(self, call: str) -> "CvGlmnet":
        return replace(self, call=call, glmnet_fit=self.glmnet_fit._after(call.removeprefix("cv.")))

    def exact(self) -> PenalizedResults:
        """The `penreg` result for the same data, grid and folds: the optimum at each lambda."""
        gammas = self.relaxed.gamma.tolist() if self.relaxed else ()
        fit = self.glmnet_fit
        return fit._setup.exact(fit._path.tuning, self._folds, self._measure, gammas)

    def _text(self) -> str:
        at, curves, columns = self.index.Lambda.to_numpy(), [self, self], []
        if self.relaxed:
            at, which = self.relaxed.index.to_numpy().T
            curves = [list(self.relaxed.statlist.values())[k] for k in which]
            columns = [("Gamma", self.relaxed.gamma[which]), ("Index", which + 1)]
        columns += [("Lambda", self.lambda_[at]), ("Index", at + 1)]
        for head, field in ("Measure", "cvm"), ("SE", "cvsd"), ("Nonzero", "nzero"):
            columns.append((head, [curve[field][k] for curve, k in zip(curves, at, strict=True)]))
        table = table_text(columns, self.index.index, settings().brief)
        return f"\nCall:  {self.call} \n\nMeasure: {self.name} \n\n{table}"


def cv_result(
    fit: Glmnet,
    validations: dict[float, Validation],
    tried: list[float],
    name: str,
    folds: Folds,
    measure: Measure,
) -> CvGlmnet:
    """From the validation at each gamma. `tried` are the gammas that the caller asked for."""
    path, setup = fit._path, fit._setup
    nzero = path.nonzero
    if setup.family == MULTINOMIAL:
        nzero = np.ceil(np.median(np.count_nonzero(path.coefs, axis=0), axis=1)).astype(np.intp)

    def curve(gamma: float) -> dict[str, RSeries]:
        mean, se = validations[gamma].mean, validations[gamma].se
        columns = path.tuning, mean, se, mean + se, mean - se, nzero
        return {f.name: RSeries(v, copy=True) for f, v in zip(fields(Curve), columns, strict=True)}

    relaxed, preval, foldid = None, None, None
    if setup.relax:
        which, at = np.array(list(choose([validations[gamma] for gamma in tried]).values())).T
        lambdas, blends, sizes = (
            v.tolist() for v in (path.tuning[at], np.take(tried, which), nzero[at])
        )
        relaxed = Relaxed(
            statlist=RList({f"g:{gamma:g}": Curve(**curve(gamma)) for gamma in tried}),
            gamma=RSeries(tried),
            lambda_min=lambdas[0],
            lambda_1se=lambdas[1],
            gamma_min=blends[0],
            gamma_1se=blends[1],
            nzero_min=sizes[0],
            nzero_1se=sizes[1],
            index=RFrame({"Lambda": at, "Gamma": which}, _CHOICES),
        )
    links = {f"g:{g:g}": v.held_out for g, v in validations.items() if v.held_out is not None}
    if links:
        # As in R, lambda is the last axis.
        preval = RList({label: np.moveaxis(link, 1, -1) for label, link in links.items()})
        preval = preval if setup.relax else preval["g:1"]
        foldid = folds.names[folds.codes(len(setup.rows.y))]
    best, one_se = validations[1].best, validations[1].one_se
    return CvGlmnet(
        **curve(1),
        call="",
        name=name,
        glmnet_fit=fit,
        lambda_min=float(path.tuning[best]),
        lambda_1se=float(path.tuning[one_se]),
        index=RFrame({"Lambda": [best, one_se]}, _CHOICES),
        fit_preval=preval,
        foldid=foldid,
        relaxed=relaxed,
        _folds=folds,
        _measure=measure.name,
    )
