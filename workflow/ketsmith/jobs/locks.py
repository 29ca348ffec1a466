"""Exclusive use of a folder, so that two jobs never write the same files."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ketsmith.errors import KetsmithError

LOCKS_ADVICE = (
    "keep the project and compute.checkpoints on another file system, or ask for this one to be "
    "mounted with locks (Lustre: the option flock; NFS: neither nolock nor local_lock)."
)


class Held(KetsmithError):
    """Another process has the lock."""


@contextmanager
def exclusive(lock: Path) -> Iterator[None]:
    """Hold `lock`. The kernel lets go when the process ends, however it ends."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Held(
                f"{lock.read_text() or 'another job'} is still doing this work; "
                "let it finish, or cancel it, and run again."
            ) from None
        except OSError as error:
            raise KetsmithError(
                f"the file system of {lock.parent} has no working flock ({error.strerror}), so two "
                f"jobs could write the same files; {LOCKS_ADVICE}"
            ) from None
        slurm_job = os.environ.get("SLURM_JOB_ID")
        holder = f"Slurm job {slurm_job}" if slurm_job else f"process {os.getpid()}"
        file.truncate(0)
        file.write(f"{holder} on {socket.gethostname()}")
        file.flush()
        yield


@contextmanager
def work_folder(folder: Path) -> Iterator[None]:
    """Own a folder that outlives the job, cleared of what a killed job left half written."""
    with exclusive(folder / "lock"):
        for leftover in folder.rglob(".*.partial"):
            leftover.unlink()
        yield
