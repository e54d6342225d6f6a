"""Make the heavy imports safe to interrupt."""

import signal
import sys
import threading
import traceback
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_RETRY_S = 0.1


@contextmanager
def importing() -> Iterator[None]:
    """For a block that may import torch or a part of transformers: Ctrl-C waits for the import.

    A half-imported torch cannot be imported again, so the kernel would need a restart.
    """
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    outside, retries = _import_depth(sys._getframe()), list[threading.Timer]()

    def postpone(number: int, frame: FrameType | None) -> None:
        while retries:
            retries.pop().cancel()
        if _import_depth(frame) <= outside:
            previous(number, frame)
        else:
            retries.append(threading.Timer(_RETRY_S, interrupt_main))
            retries[0].start()

    signal.signal(signal.SIGINT, postpone)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if retries:
            retries.pop().cancel()
            previous(signal.SIGINT, sys._getframe())


def _import_depth(frame: FrameType | None) -> int:
    return sum(
        "<frozen importlib" in one.f_code.co_filename for one, _ in traceback.walk_stack(frame)
    )
