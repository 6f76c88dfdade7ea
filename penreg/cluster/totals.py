"""The pass that makes each fold's `Moments`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from penreg.cluster import tree
from penreg.cluster.source import Reader, Source
from penreg.cluster.survey import added
from penreg.core.arrays import Ints
from penreg.core.design import Tally
from penreg.core.errors import DataError
from penreg.core.moments import Moments, consumed
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.formula import FormulaInput, matrix, selection
from penreg.formula.frame import encode
from penreg.formula.from_formula import Kept
from penreg.formula.misread import check_codes

Summer: TypeAlias = Callable[[Rows, Sequence[Ints]], list[Moments]]

MOST_FOLDS = 1_000
#: The most that one partition's moments may take, over all folds.
MOST_BYTES = 10**9
#: A partition's matrix is built in blocks, since factors can make it far wider than the partition.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**20, 4096


class Deal(NamedTuple):
    """Random folds. Each partition shuffles its rows and deals them out evenly."""

    folds: int
    seed: int

    def codes(self, rows: int, number: int) -> Ints:
        """The fold of each row of partition `number`."""
        # NumPy promises never to change RandomState's stream.
        order = np.random.RandomState([self.seed % 2**32, number]).permutation(rows)
        return (order + number * rows) % self.folds


class Totals(NamedTuple):
    """All that a gaussian fit needs of some rows.

    Attributes
    ----------
    parts : By fold label, with None for rows that lack one.
    log_weights : The sum of the logarithms of the weights.
    """

    parts: dict[Any, Moments]
    tally: Tally
    log_weights: float


class Reading:
    """A formula's Dask frame, with its spec learned, ready to be summed.

    Parameters
    ----------
    folds : A `Deal`; fold labels, as a column's name or a Dask Series; or None for one part.
    response : ``"numeric"`` or ``"none"``.
    """

    def __init__(self, given: FormulaInput, folds: Any, response: str) -> None:
        deal = Deal(1, 0) if folds is None else folds if isinstance(folds, Deal) else None
        self._source = source = Source(given, None if deal else folds)
        self.spec = source.spec(response)
        _check_size(deal.folds if deal else 1, len(self.spec.names))
        self._plan = _Plan(source.reader, self.spec, deal, response)

    def totals(self, summed: Summer = consumed) -> Totals:
        """Read all the rows. `summed` gives the moments of runs of them."""
        source = self._source
        totals = tree.reduce(source.frame, source.names, partial(self._plan.of, summed), _merged)
        tally = source.ordered(totals.tally)
        selection.check_some_left(tally)
        return totals._replace(tally=tally)


def _check_size(folds: int, width: int) -> None:
    if folds > MOST_FOLDS:
        raise DataError(f"cv makes more than {MOST_FOLDS:,} folds, the limit for a Dask frame.")
    if (size := 8 * folds * (width + 1) ** 2) > MOST_BYTES:
        each = f" in {folds:,} folds" * (folds > 1)
        raise DataError(
            f"The cross-products of {width:,} columns{each} would take {size / 1e9:,.1f} GB for "
            f"each partition; the limit for a Dask frame is {MOST_BYTES / 1e9:g} GB."
        )


class _Plan(NamedTuple):
    """What a worker needs to sum a partition. Without a `deal`, the rows have fold labels."""

    reader: Reader
    spec: DesignSpec
    deal: Deal | None
    response: str

    def of(self, summed: Summer, part: pd.DataFrame, number: int) -> Totals:
        kept = self.reader.evaluate(part)
        if not number and len(kept.positions):
            # In memory too, only the first rows are searched for codes such as -999.
            check_codes(kept.evaluator.columns, kept.positions, self.reader.template.formula)
        codes, labels = self._folds(kept, number)
        parts: dict[Any, Moments] = {}
        for rows, counts in self._blocks(kept, codes.astype(np.int16)):
            present = np.flatnonzero(counts)
            groups = np.split(np.arange(len(rows.y)), counts[present].cumsum()[:-1])
            for code, new in zip(present.tolist(), summed(rows, groups), strict=True):
                label = labels[code]
                parts[label] = Moments.merge([parts[label], new]) if label in parts else new
        logs = 0.0 if kept.weights is None else float(np.log(kept.weights).sum())
        return Totals(parts, kept.tally, logs)

    def _folds(self, kept: Kept, number: int) -> tuple[Ints, Sequence[Any]]:
        """Each kept row's position among the partition's fold labels, and those labels."""
        if self.deal:
            return self.deal.codes(len(kept.positions), number), range(self.deal.folds)
        column = kept.evaluator.table.raw(self.reader.keys["cv"]).iloc[kept.positions]
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        _check_size(len(distinct), len(self.spec.names))
        return codes, [None if pd.isna(label) else label for label in distinct.tolist()]

    def _blocks(self, kept: Kept, codes: Any) -> Iterator[tuple[Rows, Ints]]:
        """Each block's rows, sorted by fold, and the number in each fold. They share memory."""
        spec, width = self.spec, len(self.spec.names)
        y = np.zeros(len(codes))
        if kept.response and self.response != "none":
            y = selection.code_response(spec.response, kept.response, self.response)[0]
        step = max(_BLOCK_CELLS // (width + 1), _LEAST_BLOCK_ROWS)
        # Dask's workers hand freed memory back to the system at once, so new arrays are costly.
        cells = np.empty(min(step, len(codes)) * width)
        spare = {label: value.data[:step].copy() for label, value in kept.values.items()}
        for start in range(0, len(codes), step):
            window = slice(start, start + step)
            # Sorting each column is several times faster than picking rows from the matrix.
            order = np.argsort(codes[window], kind="stable")
            at, values = start + order, {}
            for label, value in kept.values.items():
                data = value.data[window].take(order, 0, spare[label][: len(at)], mode="clip")
                values[label] = value._replace(data=data)
            out = cells[: len(at) * width].reshape((len(at), width), order="F")
            x = matrix.build(spec, encode(spec.variables, values), len(at), out=out)
            weights, offset = (v if v is None else v[at] for v in (kept.weights, kept.offset))
            yield Rows(x, y[at], weights, offset), np.bincount(codes[window])


def _merged(parts: Sequence[Totals]) -> Totals:
    folds = defaultdict(list)
    for label, moments in (item for part in parts for item in part.parts.items()):
        folds[label].append(moments)
        _check_size(len(folds), len(moments.mean) - 1)
    return Totals(
        {label: Moments.merge(pieces) for label, pieces in folds.items()},
        added([part.tally for part in parts]),
        sum(part.log_weights for part in parts),
    )
