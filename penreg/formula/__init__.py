"""R's formulas, and plain arrays, made into a `Design`; and the same columns for new rows."""

from typing import TypeAlias

from penreg.formula.from_arrays import ArrayInput
from penreg.formula.from_formula import FormulaInput, formula_terms, model_matrix
from penreg.formula.prediction import NewRows, new_rows
from penreg.formula.terms import Expansion, write_formula

Input: TypeAlias = FormulaInput | ArrayInput

__all__ = [
    "ArrayInput",
    "Expansion",
    "FormulaInput",
    "Input",
    "NewRows",
    "formula_terms",
    "model_matrix",
    "new_rows",
    "write_formula",
]
