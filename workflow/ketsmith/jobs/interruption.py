"""How a long job learns that it should save its work and stop."""

import signal
import time


class Interrupted(Exception):
    """The job stopped early, with its work saved."""


class OutOfTime(Interrupted):
    """The job stopped by itself, ahead of its time limit."""


class StopRequest:
    """Turns SIGTERM, and an approaching `deadline` in epoch seconds, into a flag to poll."""

    def __init__(self, deadline: float | None = None) -> None:
        self.deadline = deadline
        self.signalled = False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "signalled", True))

    def __bool__(self) -> bool:
        return self.due_within(0)

    def due_within(self, seconds: float) -> bool:
        """Whether to stop now rather than start work that takes this long."""
        late = self.deadline is not None and time.time() + seconds > self.deadline
        return self.signalled or late

    def error(self) -> Interrupted:
        if self.signalled:
            return Interrupted("stopped by SIGTERM; the next attempt resumes from here.")
        return OutOfTime("the time limit is near; the next attempt resumes from here.")
