"""Progress as plain lines, which read well in a log and when jobs share a terminal."""

import logging
import time
from datetime import timedelta

log = logging.getLogger("ketsmith")
SECONDS_BETWEEN_LINES = 20


class Progress:
    def __init__(self, total: int, unit: str, done: int = 0) -> None:
        self.total, self.unit = total, unit
        self.done = self.done_at_start = done
        self.started = self.last_line = time.monotonic()

    def advance(self, amount: int = 1, note: str = "") -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.last_line < SECONDS_BETWEEN_LINES or self.done == self.done_at_start:
            return
        self.last_line = now
        pace = (now - self.started) / (self.done - self.done_at_start)
        left = timedelta(seconds=round(pace * max(self.total - self.done, 0)))
        log.info(f"{self.done:,} of {self.total:,} {self.unit}, {left} left. {note}".rstrip())
