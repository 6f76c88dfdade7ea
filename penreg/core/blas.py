"""BLAS on one thread while penreg works, since penreg shares out the work itself."""

import os
import threading
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks)
from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Keeps BLAS on one thread from the first fit's start to the last fit's end."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.users = 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.before = [library.num_threads for library in _blas()]
                _set_blas([1] * len(self.before))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                _set_blas(self.before)

    def extend_to_this_thread(self) -> None:
        """MKL and OpenMP keep a setting for each thread."""
        with self.lock:
            if self.users:
                _set_blas([1] * len(self.before))


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_blas(counts: list[int]) -> None:
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
        # Recent threadpoolctl ignores other threads until this one gives up its claim.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=serial_blas.reset)
