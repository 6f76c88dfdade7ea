"""What the rows that take part hold: the levels in use, and a count of the rows lost."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from penreg.cluster.sketches import MOST_DISTINCT, Sample
from penreg.core.design import Tally
from penreg.formula.from_formula import Kept
from penreg.formula.values import Value

Role: TypeAlias = Literal["variable", "column", "response"]


class Survey(NamedTuple):
    """The distinct values of what is text or a factor, and the shape of all else.

    Attributes
    ----------
    samples : By role and label. A "column" is text on all rows, the dropped ones too.
    """

    samples: dict[tuple[Role, str], Sample]
    tally: Tally

    @staticmethod
    def of(kept: Kept) -> "Survey":
        """The survey of one partition."""
        values: dict[tuple[Role, str], Value] = {}
        for label, value in kept.values.items():
            values["variable", label] = value
            if value.kind == "text" and (name := kept.expansion.nodes[label].name) is not None:
                values["column", name] = kept.evaluator.columns[name]
        if kept.expansion.response and kept.response:
            values["response", kept.expansion.response.text] = kept.response
        samples = {
            key: Sample.of([value if value.coded else value.take(np.arange(0))])
            for key, value in values.items()
        }
        return Survey(samples, kept.tally)._distinct()

    @staticmethod
    def merge(parts: Sequence["Survey"]) -> "Survey":
        """The survey of the parts' rows together."""
        samples = {key: Sample.stack([p.samples[key] for p in parts]) for key in parts[0].samples}
        return Survey(samples, added([part.tally for part in parts]))._distinct()

    @property
    def has_levels(self) -> bool:
        """Whether anything is text or a factor."""
        return any(sample.values[0].coded for sample in self.samples.values())

    def values(self, role: Role) -> dict[str, Value]:
        """Stand-ins that have each level as often as the rows do, or in proportion to that."""
        return {label: _repeated(s) for (own, label), s in self.samples.items() if own == role}

    def _distinct(self) -> "Survey":
        samples = {
            key: sample.distinct(key[1]) if len(sample.counts) else sample
            for key, sample in self.samples.items()
        }
        return self._replace(samples=samples)


def _repeated(sample: Sample) -> Value:
    # Enough rows to outnumber any levels, or the column would be taken for one of names.
    share = min(1.0, 2 * MOST_DISTINCT / max(int(sample.counts.sum()), 1))
    times = np.ceil(sample.counts * share).astype(np.intp)
    return sample.values[0].take(np.repeat(np.arange(len(times)), times))


def added(tallies: Sequence[Tally]) -> Tally:
    """The tally of several partitions together."""
    missing: Counter[str] = Counter()
    for tally in tallies:
        missing.update(dict(tally.missing))
    counts = "given", "used", "excluded", "incomplete", "weightless"
    totals = {name: sum(getattr(tally, name) for tally in tallies) for name in counts}
    return Tally(**totals, missing=tuple(missing.items()))
