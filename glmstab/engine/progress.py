"""A progress bar that appears only where someone is waiting for it."""

import sys
import threading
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
        self._bar: Any = self._new_bar() if wanted else None
        self._timer = threading.Timer(_DELAY, self._open)  # a batch may outlast the delay
        if wanted is None and _watched():
            self._timer.start()

    def _open(self) -> None:
        self._bar = self._new_bar()

    def _new_bar(self) -> Any:
        if _in_notebook() and find_spec("ipywidgets"):
            from tqdm.notebook import tqdm as widget

            return widget(total=self._total, initial=self._done, unit=" replicates", leave=False)
        from tqdm import tqdm

        stream = sys.stdout if _in_notebook() else sys.stderr  # notebooks paint stderr as an error
        return tqdm(total=self._total, initial=self._done, unit=" replicates", leave=False, file=stream)

    def advance(self, count: int) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(self._done - self._bar.n)

    def close(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._bar is not None:
            self._bar.close()
