"""R's lists and one-column matrices, as a dict and a Series that print as R's do."""

from typing import Any

import pandas as pd

from penreg.r.objects import RFrame, RSeries, as_text


class RList(dict[Any, Any]):
    """A dict that prints as an R list."""

    def __repr__(self) -> str:
        def entry(name: str, value: Any) -> str:
            label = name if name.replace(".", "_").isidentifier() else f"`{name}`"
            return f"${label}\n{repr(value) if isinstance(value, RList) else as_text(value)}\n"

        return "\n".join(entry(str(name), value) for name, value in self.items())


class RColumn(RSeries):
    """A Series that prints as a matrix of one column. What is computed from it is a vector."""

    _metadata = [*RSeries._metadata, "_kind"]  # noqa: RUF012  (pandas' own convention)
    _kind: type[RFrame] = RFrame

    @staticmethod
    def of(kind: type[RFrame], values: Any, index: pd.Index, name: str) -> "RColumn":
        """The column that prints as the matrix of this `kind` would."""
        column = RColumn(values, index, name=name)
        column._kind = kind
        return column

    def __repr__(self) -> str:
        return repr(self._kind(self.to_numpy()[:, None], self.index, [self.name]))
