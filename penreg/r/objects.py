"""What the functions here return: results with R's fields, and tables that print as R's do."""

from typing import Any

import pandas as pd

from penreg.core.errors import suggestion
from penreg.models.attributes import Signposted
from penreg.r.state import settings
from penreg.report import rformat

#: R's ``max.print``.
_MOST_CELLS = 99_999


class RObject(Signposted):
    """A result whose fields go by Python's spelling, ``fit.lambda_min``, or by R's in brackets.

    A subclass that is a dataclass says ``repr=False``, and writes R's printout in `_text`.
    """

    def _text(self) -> str:
        """Each field under its name, as R prints a list."""
        fields = (name for name in vars(self) if not name.startswith("_"))
        return "\n\n".join(f"${r_name(name)}\n{as_text(self[name])}" for name in fields)

    def __repr__(self) -> str:
        return self._text()

    def __getitem__(self, name: str) -> Any:
        fields = [field for field in dir(self) if not field.startswith("_")]
        for field in fields:
            if isinstance(name, str) and r_name(field) == r_name(name):
                return getattr(self, field)
        advice = suggestion(str(name), map(r_name, fields))
        raise KeyError(f"This result has no field {name!r}.{advice}")

    def _signpost(self, name: str) -> str:
        if name in ("summary", "predict", "plot", "coef", "fitted", "resid"):
            return f"In penreg.r, as in R, write {name}(fit)."
        if name in ("params", "at", "save", "rsquared", "fittedvalues") and hasattr(self, "exact"):
            return f"This fit is from penreg.r; penreg's own has it: fit.exact().{name}."
        return ""

    #: Without this, Python would loop over a result by asking for its fields 0, 1, 2 and so on.
    __iter__ = None


class RSeries(pd.Series):
    """A Series that prints as an R vector: under its labels, or after ``[1]`` if it has none."""

    @property
    def _constructor(self) -> Any:
        return RSeries

    @property
    def _constructor_expanddim(self) -> Any:
        return RFrame

    def __repr__(self) -> str:
        shown = self.iloc[:_MOST_CELLS]
        names = None if self.index.equals(pd.RangeIndex(len(self))) else shown.index
        cells = rformat.format_values(shown, settings().digits, quote=True)
        text = rformat.vector_text(cells, names, width=settings().width)
        return text + _omitted(len(self) - len(shown), "entries")


class RFrame(pd.DataFrame):
    """A DataFrame that prints as an R data frame or numeric matrix."""

    @property
    def _constructor(self) -> Any:
        return type(self)

    @property
    def _constructor_sliced(self) -> Any:
        return RSeries

    def _text(self) -> str:
        return rformat.frame_text(self, settings().digits, width=settings().width)

    def __repr__(self) -> str:
        shown = self.iloc[: max(1, _MOST_CELLS // max(1, self.shape[1]))]
        return shown._text() + _omitted(len(self) - len(shown), "rows")

    def _repr_html_(self) -> None:
        """A notebook, too, shows R's text."""


class RQuoted(RFrame):
    """A DataFrame of text that prints as an R character matrix."""

    def _text(self) -> str:
        return rformat.frame_text(self, settings().digits, width=settings().width, quote=True)


class RSparse(RFrame):
    """A dense DataFrame that prints as an R sparse matrix, with a dot for each zero."""

    def _text(self) -> str:
        if any(dtype.kind != "f" for dtype in self.dtypes):
            return super()._text()
        return rformat.sparse_text(self, settings().digits, width=settings().width)


def as_text(value: Any) -> str:
    """R's printout of a result, a number, a vector or a matrix."""
    if isinstance(value, RObject | RSeries | RFrame):
        return repr(value)
    if value is None:
        return "NULL"
    if getattr(value, "ndim", 1) != 2:
        return repr(RSeries(value))
    if isinstance(value, pd.DataFrame):
        return repr(RFrame(value))
    rows, columns = (range(1, size + 1) for size in value.shape)
    labels = [f"[{i},]".rjust(len(str(len(rows))) + 3) for i in rows]
    return repr(RFrame(value, labels, [f"[,{j}]" for j in columns]))


def r_name(name: str) -> str:
    """R's spelling of one of our names."""
    return name.rstrip("_").replace("_", ".")


def _omitted(number: int, what: str) -> str:
    return f"\n [ omitted {number} {what} ]" if number else ""
