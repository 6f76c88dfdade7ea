import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from penreg.report.summary import Summary
from penreg.report.tables import Column, Table, shown

NAMES = ["<script>", "a_b%$", "x,y", "=1+1", "[a]", 'say "b"', "-2+3", "@x", "\t=1"]


@pytest.fixture
def odd():
    table = Table(NAMES, [Column("+head", np.linspace(-1, 1 / 3, len(NAMES)))], "=title")
    return Summary("<b>", [("Formula", "=y ~ a & b")], [table], ["<i> 100%"])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234, "1,234"),
        (-0.0, "0.0000"),
        (0.123456, "0.1235"),
        (123456.78, "123456.8"),
        (-1.23456e-7, "-1.235e-07"),
        (3e12, "3.000e+12"),
        (np.nan, "nan"),
        (None, ""),
    ],
)
def test_numbers_of_any_size_stay_legible(value, text):
    assert shown(value) == text


def test_html_shows_names_as_text(odd):
    page = ElementTree.fromstring(odd._repr_html_())
    assert not {"script", "b", "i"} & {element.tag for element in page.iter()}
    assert ["".join(head.itertext()) for head in page.iter("th")][3:] == NAMES


def test_latex_shows_names_as_text(odd):
    text = odd.as_latex()
    for escaped in (
        r"\textless{}script",
        r"a\_b\%\$",
        "{[}a{]}",
        r"\textasciitilde{} a \& b",
        r"0\%",
    ):
        assert escaped in text


def test_csv_has_every_digit_and_no_formula(odd):
    rows = list(csv.reader(io.StringIO(odd.as_csv()), quoting=csv.QUOTE_NONNUMERIC))
    texts = [cell for row in rows for cell in row if isinstance(cell, str)]
    assert not any(text.startswith(tuple("=+-@\t")) for text in texts)
    assert ["<script>", -1] in rows
    assert ["'\t=1", 1 / 3] in rows
    assert "x,y" in texts


def test_text_lines_up_whatever_the_names_hold():
    table = Table(["年齢", "two\nlines", "\x1b[2J"], [Column("coef", [1.0, 2.0, 3.0])])
    lines = repr(Summary("Title", tables=[table])).splitlines()[4:7]
    assert [line.split()[0] for line in lines] == ["年齢", r"two\nlines", r"\x1b[2J"]
    assert list(map(len, lines)) == [76, 78, 78]


def test_a_wide_table_continues_below():
    text = Summary("Title", tables=[Table.of(pd.DataFrame(np.ones((1, 30)), ["row"]))]).as_text()
    assert max(map(len, text.splitlines())) <= 110
    assert (text.count("row"), text.count("1.0000")) == (3, 30)


def test_a_fixed_text_replaces_only_the_text():
    summary = Summary("Title", tables=[Table(["row"], [Column("a", [1])])], text="As R prints it")
    assert str(summary) == "As R prints it"
    assert all("row" in text for text in (summary.as_html(), summary.as_latex(), summary.as_csv()))


def test_html_sets_facts_two_to_a_row_under_the_formula():
    facts = [("Formula", "y ~ x"), ("A", 1), ("B", 2), ("C", 3)]
    rows = ElementTree.fromstring(Summary("Fit", facts).as_html()).iter("tr")
    assert ["".join(row.itertext()) for row in rows] == ["Formula:y ~ x", "A:1C:3", "B:2"]
