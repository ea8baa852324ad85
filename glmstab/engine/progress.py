"""A progress bar that appears only where someone is waiting for it."""

import sys
import time
from importlib.util import find_spec
from typing import Any

_DELAY = 1.0  # seconds


def _in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


def _watched() -> bool:
    return _in_notebook() or all(stream is not None and stream.isatty() for stream in (sys.stdout, sys.stderr))


class Progress:
    """`wanted` is True for a bar from the start, False for none, and None for one if the run is long and watched."""

    def __init__(self, total: int, wanted: bool | None) -> None:
        self._total, self._done = total, 0
        self._due = time.monotonic() + _DELAY if wanted is None and _watched() else None
        self._bar = self._open() if wanted else None

    def _open(self) -> Any:
        if _in_notebook() and find_spec("ipywidgets"):
            from tqdm.notebook import tqdm as widget

            return widget(total=self._total, initial=self._done, unit=" replicates", leave=False)
        from tqdm import tqdm

        stream = sys.stdout if _in_notebook() else sys.stderr  # notebooks paint stderr as an error
        return tqdm(total=self._total, initial=self._done, unit=" replicates", leave=False, file=stream)

    def advance(self, count: int) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._due is not None and time.monotonic() > self._due and self._done < self._total:
            self._bar = self._open()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
