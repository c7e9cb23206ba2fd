"""A search that shows its progress, and ends at Ctrl-C."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from ._library import Error, Handle, ProgressCallback, StopCallback, decoded, library


@dataclass(frozen=True)
class Progress:
    activity: str
    tried: int
    rejected: int
    best_seconds: float  # for one item; 0 until there is one
    speedup: float  # over the default schedule; 0 if unknown


class ProgressPrinter:
    """A line on standard error for each new best, and every few seconds."""

    def __init__(self, function: str) -> None:
        self._function = function
        self._start = self._printed_at = time.monotonic()
        self._speedup = 0.0

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.speedup < self._speedup + 0.01 and now < self._printed_at + 5:
            return
        self._printed_at, self._speedup = now, max(self._speedup, progress.speedup)
        line = (
            f"@{self._function}: {now - self._start:.0f} s, {progress.tried} candidates, {progress.activity}"
        )
        if progress.speedup > 0:
            line += f"; best {progress.best_seconds * 1e9:.4g} ns, {progress.speedup:.2f}x the default"
        print(line, file=sys.stderr, flush=True)


def search(tune: Callable[[], Handle], options: Handle, show: Callable[[Progress], object] | None) -> Handle:
    """Runs `tune` on another thread, since Python sees a signal only while its main thread is not in C."""
    stop = threading.Event()
    news: list[Progress] = []

    def note(_context: object, pointer: Any) -> None:
        now = pointer.contents
        news.append(Progress(decoded(now.activity), now.tried, now.rejected, now.best_seconds, now.speedup))

    callbacks = StopCallback(lambda _context: stop.is_set()), ProgressCallback(note)
    library.tir_options_set_stop(options.address, callbacks[0], None)
    library.tir_options_set_progress(options.address, callbacks[1], None)
    with ThreadPoolExecutor(1) as executor:
        # The default argument keeps the callbacks alive, should a second Ctrl-C end the wait.
        running = executor.submit(lambda _kept=callbacks: tune())
        try:
            while not running.done() or news:
                wait([running], timeout=0.1)
                while news:
                    progress = news.pop(0)
                    if show is not None:
                        show(progress)
        except KeyboardInterrupt:
            stop.set()
            if isinstance(running.exception(), Error):
                raise
        finally:
            stop.set()
        return running.result()
