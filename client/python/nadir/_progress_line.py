"""One line on standard error that is rewritten as a job runs."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator

from nadir.records import Progress

_QUIET_SECONDS = 0.3  # A quicker job is over before anyone could read about it.
_REDRAW_SECONDS = 0.1


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressLine:
    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def __call__(self, event: Progress) -> None:
        parts = [f"{event.fraction:4.0%} {event.stage or event.state}"]
        if event.objective is not None:
            parts += [f"iteration {event.iteration}", f"objective {event.objective:.6g}"]
        if event.gap is not None:
            parts.append(f"gap {event.gap:.1e}")
        parts += [f"{source} {measure} {value:.4g}" for source, scores in event.scores.items()
                  for measure, value in scores.items()]
        self._show("  ".join([*parts, f"{event.seconds:.1f} s"]))

    def count(self, pieces: Iterable[memoryview], total_bytes: int) -> Iterator[memoryview]:
        sent = 0
        for piece in pieces:
            self._show(f"{sent / total_bytes:4.0%} uploading {total_bytes / 1e6:.1f} MB")
            yield piece
            sent += len(piece)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)

    def _show(self, text: str) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REDRAW_SECONDS
        text = "".join(filter(str.isprintable, text))[:shutil.get_terminal_size().columns - 1]
        print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(text)
