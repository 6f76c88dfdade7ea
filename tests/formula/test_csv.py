"""A course data set, saved as people save it and read by plain ``read_csv``.

Each file gives the clean matrix or a message that names the cause. Warnings are errors here, so a
test of the clean result also shows that nothing warns.
"""

import io

import numpy as np
import pandas as pd
import pytest

from penreg import PenregError, PenregWarning, datasets
from penreg.formula import FormulaInput

COLUMNS = ["wage", "educ", "sex", "age", "sector", "exper"]
CPS = datasets.load("CPS85")[COLUMNS].astype({"sex": str, "sector": str})
FORMULAS = ["wage ~ age * educ * sex", "wage ~ ."]


def saved(frame=CPS, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def cell(column, value):
    return saved(
        CPS.assign(**{column: CPS[column].astype(object).mask(CPS.index == CPS.index[9], value)})
    )


def styled(column, pattern, factor=1):
    return saved(CPS.assign(**{column: (CPS[column] * factor).map(pattern.format)}))


def design(text, formula, **options):
    raw = text.encode() if isinstance(text, str) else text
    return FormulaInput(formula, pd.read_csv(io.BytesIO(raw), **options)).design()


HEADER, _, BODY = saved().partition("\n")
TRAILING = HEADER + "\n" + BODY.replace("\n", ",\n")

CLEAN = {
    "plain": saved(),
    "byte order mark": saved().encode("utf-8-sig"),
    "Windows lines": saved(lineterminator="\r\n"),
    "old Mac lines": saved(lineterminator="\r"),
    "all quoted": saved(quoting=1),
    "scientific": saved(float_format="%.6e"),
    "padded numbers": styled("age", " {} "),
    "plus signs": styled("age", "{:+}"),
    "blank lines": "\n" + saved().replace("\n", "\n\n"),
    "empty rows": saved() + ",,,,,\n" * 3,
    "write.table's short header": saved(index=True, index_label=False),
}
NAMED = {
    "semicolons": (saved(sep=";"), "wrong separator.*';'"),
    "semicolons and decimal commas": (
        saved(CPS[1:], sep=";", decimal=",", float_format="%.2f"),
        "wrong separator",
    ),
    "tabs": (saved(sep="\t"), "wrong separator"),
    "pipes": (saved(sep="|"), "wrong separator"),
    "spaces": (saved(sep=" "), "wrong separator"),
    "Excel's sep line": ("sep=;\n" + saved(sep=";"), "skiprows=1"),
    "a title": ("Wages in 1985\n" + saved(), "title"),
    "a title from a spreadsheet": ("Wages in 1985,,,,,\n" + saved(), "title"),
    "no header": (BODY, "header row seems to be missing"),
    "capitals": (saved(CPS.rename(columns=str.upper)), "Did you mean 'WAGE'"),
    "spaces in the header": (saved(CPS.add_suffix(" ")), "Did you mean 'wage '"),
    "decimal commas": (saved(decimal=","), "wage looks like numbers.*decimal="),
    "thousands": (styled("age", "{:,}", 25), "age looks like numbers.*thousands="),
    "Swiss thousands": (styled("age", "{}'000"), "age looks like numbers"),
    "hard spaces": (styled("age", "{}\u00a0000"), "age looks like numbers"),
    "dollars": (styled("wage", "${:.2f}"), r"wage looks like numbers.*'\$9.00'"),
    "euros": (styled("age", "{} €"), "age looks like numbers"),
    "percent": (styled("educ", "{}%"), "educ looks like numbers"),
    "units": (styled("age", "{} years"), "age looks like numbers"),
    "a unit without a space": (styled("age", "{}y"), "age looks like numbers"),
    "Excel's guarded text": (styled("age", '="{}"'), "age looks like numbers"),
    "typeset minus": (styled("age", "−{}"), "age looks like numbers"),
    "a row of units": (f"{HEADER}\nUSD,years,,years,,years\n{BODY}", "looks like numbers.*'years'"),
    "two files joined": (saved() + saved(), "looks like numbers"),
    "a footnote": (saved() + "Source: CPS\n", "wage looks like numbers.*Source"),
    "rows that end in a comma": (TRAILING, "index_col=False"),
    "a row of totals": (saved() + f"{CPS.wage.sum():.2f},6952,M,19669,const,9517\n", "totals"),
    "a code for missing": (cell("age", -999), r"age holds -999.*na_values=\[-999\]"),
    "a high code for missing": (cell("wage", 9999), "wage holds 9999"),
    "a stray space in a level": (cell("sex", "M "), "differ only by case or spaces"),
    "a level in lower case": (cell("sex", "m"), "differ only by case or spaces"),
}
for word in ["?", ".", "-", " ", " NA", "na", "missing", "#DIV/0!"]:
    NAMED[f"{word!r} among numbers"] = cell("age", word), "age looks like numbers.*na_values"
    NAMED[f"{word!r} among levels"] = cell("sex", word), "sex holds .*na_values"


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("name", CLEAN)
def test_a_harmless_habit_gives_the_clean_result(name, formula):
    found, clean = design(CLEAN[name], formula), FormulaInput(formula, CPS).design()
    assert found.spec.names == clean.spec.names
    np.testing.assert_array_equal(found.rows.x, clean.rows.x)
    np.testing.assert_array_equal(found.rows.y, clean.rows.y)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("name", NAMED)
def test_any_other_habit_is_named(name, formula):
    text, message = NAMED[name]
    with pytest.raises((PenregError, PenregWarning), match=message):
        design(text, formula)


@pytest.mark.parametrize("column", ["age", "sex"])
@pytest.mark.parametrize("word", ["", "NA", "N/A", "#N/A", "NaN", "NULL"])
def test_the_usual_spellings_of_missing_drop_the_row(column, word):
    assert design(cell(column, word), "wage ~ .").tally.missing == ((column, 1),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (saved(index=True), "`Unnamed: 0` looks like row numbers"),
        (saved().replace("\n", ",\n"), "Unnamed: 6: 534"),
    ],
    ids=["an index column", "every line ends in a comma"],
)
def test_an_extra_column_matters_only_to_dot(text, message):
    assert design(text, FORMULAS[0]).tally.used == 534
    with pytest.raises((PenregError, PenregWarning), match=message):
        design(text, "wage ~ .")


def test_a_space_after_each_comma_shows_in_the_names_and_changes_no_number():
    text = saved().replace(",", ", ")
    with pytest.raises(PenregError, match="Did you mean ' age'"):
        design(text, FORMULAS[0])
    np.testing.assert_array_equal(
        design(text, "wage ~ .").rows.x, design(saved(), "wage ~ .").rows.x
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (saved(sep=";", decimal=","), {"sep": ";", "decimal": ","}),
        (TRAILING, {"index_col": False}),
        (saved(index=True), {"index_col": 0}),
    ],
    ids=["separator", "shift", "index"],
)
def test_following_the_advice_gives_the_clean_result(text, options):
    clean = design(saved(), "wage ~ .")
    np.testing.assert_array_equal(design(text, "wage ~ .", **options).rows.x, clean.rows.x)


def test_a_code_that_the_call_deals_with_is_not_mentioned():
    data = pd.read_csv(io.StringIO(cell("age", -999)))
    assert FormulaInput("wage ~ age", data, subset="age > 0").design().tally.used == 533
    assert FormulaInput("wage ~ ifelse(age == -999, 0, age)", data).design().tally.used == 534
