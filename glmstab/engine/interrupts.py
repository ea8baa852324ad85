"""Making sure that Ctrl-C arrives as a KeyboardInterrupt, whatever code it lands in."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def watching() -> Iterator[Callable[[], None]]:
    """Gives a function that raises KeyboardInterrupt if there has been one.

    Compiled code may turn an interrupt into another error, which would pass for a replicate's failure. Some estimators,
    such as scikit-learn's neural networks, catch it and return a model that is half trained.
    """
    handler, interrupted = signal.getsignal(signal.SIGINT), False

    def note(number: int, frame: Any) -> None:
        nonlocal interrupted
        try:
            handler(number, frame)  # type: ignore[misc, operator]
        except KeyboardInterrupt:
            interrupted = True
            raise

    def check() -> None:
        if interrupted:
            raise KeyboardInterrupt from None

    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield check
        return
    try:
        signal.signal(signal.SIGINT, note)
        yield check
    except Exception:
        check()
        raise
    finally:
        if signal.getsignal(signal.SIGINT) is note:
            signal.signal(signal.SIGINT, handler)
