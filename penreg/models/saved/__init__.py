"""`save` and `load`: each kind of result as a document of the saved format, and back."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from penreg.core.design import Tally
from penreg.core.errors import PenregError
from penreg.core.work import working
from penreg.models.compare.results import Comparison
from penreg.models.components.results import ComponentResults
from penreg.models.keywords import named_keywords
from penreg.models.lm.results import LinearResults
from penreg.models.pca import PCAResults
from penreg.models.penalized.results import PenalizedResults
from penreg.models.saved import components, linear, penalized, selection
from penreg.models.subset.results import SubsetResults
from penreg.models.training import Training
from penreg.storage import archive
from penreg.storage.design import design_record, read_design
from penreg.storage.rules import Record


class _Kind(NamedTuple):
    """A class of result, and the functions that write and read its ``fit`` record."""

    result: type
    write: Callable[[Any], Record]
    read: Callable[[Record, Training], Any]


_KINDS = {
    "penalized": _Kind(PenalizedResults, penalized.record, penalized.read),
    "linear": _Kind(LinearResults, linear.record, linear.read),
    "subset": _Kind(SubsetResults, selection.subset_record, selection.read_subset),
    "component_regression": _Kind(
        ComponentResults, components.regression_record, components.read_regression
    ),
    "pca": _Kind(PCAResults, components.pca_record, components.read_pca),
    "comparison": _Kind(Comparison, selection.comparison_record, selection.read_comparison),
}


def save(result: Any, path: str | os.PathLike[str]) -> None:
    """Write a result. This is ``result.save(path)``."""
    name = next(name for name, kind in _KINDS.items() if isinstance(result, kind.result))
    with working():
        fit = _KINDS[name].write(result)
    design, rows = design_record(result.training.spec), _rows_record(result.training)
    archive.write({"kind": name, "design": design, "rows": rows, "fit": fit}, path)


@named_keywords
def load(path: str | os.PathLike[str], env: Mapping[str, Any] | None = None) -> Any:
    """Read a result that ``fit.save(path)`` wrote. In place of R's ``readRDS``.

    The file is plain data: reading it runs no code.

    Parameters
    ----------
    path : str or Path
    env : mapping, optional
        Your own functions that the formula calls, which a file cannot hold. Only predictions need
        them.

    Returns
    -------
    The same kind of result, without its training rows.

    Raises
    ------
    PenregError
        If the file is truncated, damaged, not penreg's, or from a newer format.

    Examples
    --------
    >>> import tempfile
    >>> from penreg import datasets, lm, load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     lm("sat ~ frac", datasets.load("SAT")).save(f"{folder}/sat.penreg")
    ...     fit = load(f"{folder}/sat.penreg")
    >>> fit.predict({"frac": [50]}).round(1).tolist()
    [929.3]
    """
    env = {} if env is None else env
    if not isinstance(env, Mapping):
        raise PenregError(f"env must be a dict of names and functions, not {type(env).__name__}.")
    document = archive.read(path)
    spec = read_design(document["design"], env)
    for name, function in spec.functions.items():
        if not callable(function):
            raise PenregError(f"env[{name!r}] must be a function, not {type(function).__name__}.")
    rows = document["rows"]
    training = Training(spec, _read_tally(rows), rows["notes"], rows["log_weights"])
    return _KINDS[document["kind"]].read(document["fit"], training)


def _rows_record(training: Training) -> Record:
    tally = training.tally
    return {
        "given": tally.given,
        "used": tally.used,
        "outside_subset": tally.excluded,
        "incomplete": tally.incomplete,
        "weightless": tally.weightless,
        "missing": [{"name": name, "count": count} for name, count in tally.missing],
        "log_weights": training.log_weights,
        "notes": training.notes,
    }


def _read_tally(rows: Record) -> Tally:
    return Tally(
        given=rows["given"],
        used=rows["used"],
        excluded=rows["outside_subset"],
        incomplete=rows["incomplete"],
        weightless=rows["weightless"],
        missing=tuple((each["name"], each["count"]) for each in rows["missing"]),
    )
