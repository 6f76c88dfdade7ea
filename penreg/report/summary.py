"""A fit's summary, which shows itself as text, HTML, LaTeX or CSV."""

import csv
import html
import io
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from numbers import Integral
from typing import Any

from penreg.report.tables import Column, Table, shown

_WIDTH = 78
#: A wider table continues below, as R's do.
_WIDEST = 110
#: A trailing space lines a number up with its starred neighbours.
_RIGHT = "right; white-space: pre"
_CAPTION = "caption-side: top; text-align: left; font-weight: bold; white-space: nowrap"


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A title, some facts, tables and closing notes.

    Attributes
    ----------
    facts : (name, value) pairs, set two to a line. One that is too long has a line to itself.
    text : A fixed text for `as_text`, such as R's own. The other formats still show the tables.
    """

    title: str
    facts: Sequence[tuple[str, Any]] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    text: str | None = None

    def as_text(self) -> str:
        """The summary for a terminal."""
        if self.text is not None:
            return self.text
        blocks = [(table.title, block) for table in self.tables for block in _blocks(table)]
        width = max([_WIDTH, *(_span(block) for _, block in blocks)])
        lines = [_visible(self.title).center(width), "=" * width]
        if self.facts:
            lines += [*_fact_lines(self.facts, width), "=" * width]
        for title, block in blocks:
            head, *body = _block_lines(block, width)
            lines += [*_wrapped(title, width), head, "-" * width, *body, "=" * width]
        if self.notes:
            lines += ["", "Notes:"]
        for number, note in enumerate(self.notes, 1):
            lines += _wrapped(note, width, f"[{number}] ")
        return "\n".join(line.rstrip() for line in lines)

    def as_html(self) -> str:
        """The summary as HTML tables, with statsmodels' class ``simpletable``."""
        parts = [_html_table(self.title, _html_facts(self.facts))]
        for table in self.tables:
            columns = table.labelled
            rows = [_html_row(("th", column.head, column.left) for column in columns)]
            tags, sides = ["th", *["td"] * len(table.columns)], [c.left for c in columns]
            rows += [_html_row(zip(tags, row, sides, strict=True)) for row in _rows(columns)]
            parts.append(_html_table(table.title, rows))
        if self.notes:
            parts += ["<ol>", *(f"<li>{_html(note)}</li>" for note in self.notes), "</ol>"]
        # These classes keep a notebook from reading the dollar signs in names as mathematics.
        return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])

    def as_latex(self) -> str:
        """The summary as LaTeX tabulars, which need no package."""
        facts = [(f"{name}:", shown(value)) for name, value in self.facts]
        parts = [_tabular(self.title, r"lp{0.55\linewidth}", [facts])]
        for table in self.tables:
            columns = table.labelled
            layout = "".join("l" if column.left else "r" for column in columns)
            heads = [column.head for column in columns]
            parts.append(_tabular(table.title, layout, [[heads], list(_rows(columns))]))
        parts += [f"\\noindent [{k}] {_latex(note)}" for k, note in enumerate(self.notes, 1)]
        return "\n\n".join(parts)

    def as_csv(self) -> str:
        """The summary for a spreadsheet, with every digit of its numbers."""
        rows: list[Sequence[Any]] = [[self.title], *self.facts]
        for table in self.tables:
            columns = table.labelled
            rows += [[], [table.title]] if table.title else [[]]
            rows += [[column.head for column in columns]]
            rows += zip(*(column.values for column in columns), strict=True)
        if self.notes:
            rows += [[], *([note] for note in self.notes)]
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_csv(value) for value in row] for row in rows)
        return out.getvalue()

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()

    def _repr_latex_(self) -> str:
        return self.as_latex()


def _rows(columns: Sequence[Column]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells for column in columns), strict=True)


def _visible(text: str) -> str:
    """Spell out line breaks and terminal codes, which would otherwise act."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _length(text: str) -> int:
    """The number of terminal cells that `text` fills."""
    if text.isascii():
        return len(text)
    solid = [c for c in text if not unicodedata.combining(c)]
    return len(solid) + sum(unicodedata.east_asian_width(c) in "WF" for c in solid)


def _wrapped(text: str, width: int, lead: str = "") -> list[str]:
    indents = {"initial_indent": lead, "subsequent_indent": " " * len(lead)}
    return textwrap.wrap(_visible(text), width, break_on_hyphens=False, **indents)  # type: ignore[arg-type]


def _fact_lines(facts: Sequence[tuple[str, Any]], width: int) -> list[str]:
    half = (width - 3) // 2
    lines, short = [], []
    for name, value in facts:
        name, text = _visible(f"{name}: "), _visible(shown(value))
        room = half - _length(name + text)
        if room < 0 or name == "Formula: ":
            lines += _wrapped(text, width, name)
        else:
            short.append(name + " " * room + text)
    middle, gap = (len(short) + 1) // 2, " " * (width - 2 * half)
    return lines + [
        a + gap + b for a, b in zip_longest(short[:middle], short[middle:], fillvalue="")
    ]


def _blocks(table: Table) -> list[list[list[str]]]:
    """The table as columns of equal-width cells, cut into blocks that repeat the row labels."""
    padded = []
    for column in table.labelled:
        cells = [_visible(cell) for cell in (column.head, *column.cells)]
        widest = max(map(_length, cells))
        pads = [" " * (widest - _length(cell)) for cell in cells]
        padded.append([c + p if column.left else p + c for c, p in zip(cells, pads, strict=True)])
    blocks = [padded[:2]]
    for cells in padded[2:]:
        if _span([*blocks[-1], cells]) > _WIDEST:
            blocks.append(padded[:1])
        blocks[-1].append(cells)
    return blocks


def _span(block: list[list[str]]) -> int:
    return sum(_length(cells[0]) + 2 for cells in block) - 2


def _block_lines(block: list[list[str]], width: int) -> list[str]:
    """Spare room widens the gaps a little, and the rest of it follows the row labels."""
    spare, gaps = width - _span(block), max(len(block) - 1, 1)
    extra = min(spare // gaps, 8)
    gap, rest = " " * (2 + extra), " " * (spare - extra * gaps)
    return [gap.join([label + rest, *cells]) for label, *cells in zip(*block, strict=True)]


def _html(text: str) -> str:
    return html.escape(text).replace("$", "<span>$</span>")


def _html_facts(facts: Sequence[tuple[str, Any]]) -> list[str]:
    """Two to a row, as in the text, after any formula."""
    wide, short = [], []
    for name, value in facts:
        cells = [("th", f"{name}:", True), ("td", shown(value), True)]
        if name == "Formula":
            wide.append(_html_row(cells).replace("<td", '<td colspan="3"'))
        else:
            short.append(cells)
    middle = (len(short) + 1) // 2
    blank = [("td", "", True)] * 2
    pairs = zip_longest(short[:middle], short[middle:], fillvalue=blank)
    return wide + [_html_row(a + b) for a, b in pairs]


def _html_row(cells: Iterable[tuple[str, str, bool]]) -> str:
    """From each cell's tag, its text, and whether it is aligned to the left."""
    inner = "".join(
        f'<{tag} style="text-align: {"left" if left else _RIGHT}">{_html(text)}</{tag}>'
        for tag, text, left in cells
    )
    return f"<tr>{inner}</tr>"


def _html_table(title: str, rows: list[str]) -> str:
    caption = [f'<caption style="{_CAPTION}">{_html(title)}</caption>'] if title else []
    return "\n".join(['<table class="simpletable">', *caption, *rows, "</table>"])


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Bare, these three would be read as part of the line break before them.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": r"\textsuperscript{2}",
    }
)


def _latex(text: str) -> str:
    return _visible(text).translate(_LATEX)


def _tabular(title: str, layout: str, parts: Sequence[Sequence[Sequence[str]]]) -> str:
    """Each of `parts` is some rows, set between rules."""
    lines = [r"\begin{center}"]
    if title:
        lines.append(rf"\textbf{{{_latex(title)}}}\par\smallskip")
    lines += [rf"\begin{{tabular}}{{{layout}}}", r"\hline"]
    for rows in parts:
        lines += [*(" & ".join(map(_latex, row)) + r" \\" for row in rows), r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{center}"])


def _csv(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return f"'{value}" if re.match(r"[\t\r]|\s*[=+\-@]", value) else value
    if value is None:
        return ""
    return int(value) if isinstance(value, Integral) else float(value)
