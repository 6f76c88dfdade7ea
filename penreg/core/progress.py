"""The progress bar, in a terminal or a notebook."""

import sys
import time
from typing import Any

QUIET_SECONDS = 2.0


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel.")


def watched() -> bool:
    """Whether a person is reading, in a notebook or a terminal."""
    if _in_notebook():
        return True
    try:
        return sys.stdout.isatty() and sys.stderr.isatty()
    except (AttributeError, ValueError):  # A stream may be None, or closed.
        return False


class _NotebookLine:
    """One output that each write replaces. A stream would keep every redraw in the saved file."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self.output = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        self.output.update({"text/plain": text.strip()}, raw=True)


class Bar:
    """A progress bar that appears once the work has proved long.

    A fit has stages, such as the path and then its folds, whose lengths are not known ahead. The
    bar fills once for each, and says so.
    """

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.due = QUIET_SECONDS
        self.stage, self.fraction = 1, 0.0
        self.tqdm: Any = None

    def show(self, fraction: float) -> None:
        waited = time.monotonic() - self.started
        if waited < self.due:
            return
        from tqdm import tqdm

        self.due = waited + 0.1
        if fraction < self.fraction - 0.25:
            self.stage, self.fraction = self.stage + 1, 0.0
        self.fraction = min(max(self.fraction, fraction), 1.0)
        label = f"penreg {tqdm.format_interval(waited)}, stage {self.stage}"
        if self.tqdm is None:
            self.tqdm = tqdm(
                desc=label,
                total=1,
                initial=self.fraction,
                bar_format="{l_bar}{bar}|",
                leave=False,
                file=_NotebookLine() if _in_notebook() else sys.stderr,
            )
        self.tqdm.n = self.fraction
        self.tqdm.set_description_str(label)

    def close(self) -> None:
        if self.tqdm is not None:
            self.tqdm.close()
