"""R's ``pcr`` and ``plsr``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penreg.core import checks
from penreg.core.errors import PenregError, warn
from penreg.core.work import working
from penreg.formula import FormulaInput
from penreg.models.components import fit_components
from penreg.models.components.model import ComponentOptions
from penreg.models.training import Training, require_variation
from penreg.r.arguments import r_function, unsupported
from penreg.r.calls import keeps_call
from penreg.r.pls_result import PLS_METHODS, Mvr
from penreg.r.pls_segments import Segments
from penreg.tuning.split import Split


@r_function
@keeps_call
def pcr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    *,
    subset: Any = None,
    method: str = "svdpc",
    scale: bool = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Mapping[str, Any] | None = None,
) -> Mvr:
    """Principal component regression: R's ``pls::pcr``, for one response.

    Parameters
    ----------
    formula : str
    ncomp : int, optional
        By default, as many components as the rank and the segments allow.
    data : DataFrame or dict
        A matrix can be one entry of a dict, and so one term of the formula.
    subset : positions from 0, mask or str, optional
    method : {"svdpc"}
    scale, center : bool
    validation : {"none", "CV", "LOO"}
    segments : int or list of positions from 0, optional
        For "CV": how many segments, 10 by default, or the rows of each.
    segment_type : {"random", "consecutive", "interleaved"}
    length_seg : int, optional
        The length of a segment, in place of their number.
    env : mapping, optional
        Outside values and functions that the formula may name.

    Returns
    -------
    Mvr
        With ``coefficients``, ``scores``, ``loadings``, ``loading_weights``, ``Yloadings``,
        ``projection``, ``Xmeans``, ``Ymeans``, ``fitted_values``, ``residuals``, ``Xvar``,
        ``Xtotvar``, ``ncomp``, ``nobj``, ``method``, ``center``, ``scale``, ``validation`` and
        ``call``. As in R, coefficients are for the scaled predictors.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import RMSEP, pcr, set_seed
    >>> set_seed(1)
    >>> fit = pcr("Salary ~ .", data=datasets.load("Hitters"), scale=True, validation="CV")
    >>> RMSEP(fit, ncomp=[1, 2, 3])
           (Intercept)  1 comps  2 comps  3 comps
    CV             452    352.5    351.6    352.3
    adjCV          452    352.1    351.2    351.8
    """
    if method != "svdpc":
        raise unsupported("pcr", f'method="{method}"', 'It has "svdpc".')
    plan = Segments(validation, segments, segment_type, length_seg)
    source = FormulaInput(formula, data, subset=subset, env=env)
    return _mvr(source, ncomp, method, scale, center, plan)


@r_function
@keeps_call
def plsr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    *,
    subset: Any = None,
    method: str = "kernelpls",
    scale: bool = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
    env: Mapping[str, Any] | None = None,
) -> Mvr:
    """Partial least squares regression: R's ``pls::plsr``, for one response.

    The arguments and the result are those of `pcr`. `method` is "kernelpls", "widekernelpls" or
    "oscorespls", which all give the same model.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import explvar, plsr
    >>> explvar(plsr("Salary ~ .", 2, datasets.load("Hitters"), scale=True))
      Comp 1   Comp 2
    38.07870 12.95432
    """
    if method not in PLS_METHODS:
        advice = 'For one response, "kernelpls" gives the same predictions as "simpls".'
        raise unsupported("plsr", f'method="{method}"', advice)
    plan = Segments(validation, segments, segment_type, length_seg)
    source = FormulaInput(formula, data, subset=subset, env=env)
    return _mvr(source, ncomp, method, scale, center, plan)


def _mvr(
    source: FormulaInput, ncomp: Any, method: str, scale: bool, center: bool, plan: Segments
) -> Mvr:
    if source.data is None:
        raise PenregError("Give the data by name, as in R: data=frame, or data={'x': x, 'y': y}.")
    options = ComponentOptions.checked(method != "svdpc", ncomp, scale)
    with working():
        design = source.design()
        require_variation(design)
        # pls takes no notice of a formula's "- 1": centring is what gives it an intercept.
        spec = replace(design.spec, intercept=checks.flag("center", center))
        folds, word = plan.folds(len(design.kept))
        training = Training.of(replace(design, spec=spec), folds)
        fit = fit_components(training, Split(design.rows, folds), options, word, keep=True)
    for note in fit.remarks():
        warn(note)
    return Mvr("", method, fit, options.scale, plan.validation, source.env)
