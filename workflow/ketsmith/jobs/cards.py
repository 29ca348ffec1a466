"""The cards of a machine that has no scheduler, shared out so that no two jobs get the same."""

import ctypes
import fcntl
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ketsmith.progress import log

# Not TMPDIR: the jobs of every project and user on the machine must meet in one place.
LOCKS = Path("/tmp")
SECONDS_BETWEEN_TRIES = 1


@dataclass(frozen=True)
class Card:
    label: str  # what selects it in CUDA_VISIBLE_DEVICES
    uuid: str  # the same however it was selected
    kind: str


@dataclass(frozen=True)
class Claim:
    """A job's right to any `count` of these cards."""

    count: int
    among: tuple[Card, ...]


@cache
def visible_cards() -> tuple[Card, ...]:
    """As CUDA's driver lists them, which needs no torch and takes no memory on a card.

    nvidia-smi would ignore CUDA_VISIBLE_DEVICES, and number unlike cards in another order.
    """
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ()
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return ()
    # CUDA keeps the order of this list, and stops at its first bad entry.
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = []
    for index in range(count.value):
        device = ctypes.c_int()
        uuid, kind = ctypes.create_string_buffer(16), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetUuid_v2(uuid, device)  # v2 tells the MIG slices of one card apart
        driver.cuDeviceGetName(kind, len(kind), device)
        label = listed.split(",")[index].strip() if listed else str(index)
        cards.append(Card(label, uuid.raw.hex(), kind.value.decode()))
    return tuple(cards)


def _open_lock(card: Card) -> int:
    """A folder, because every user can lock one, and systemd's cleaner spares it meanwhile."""
    folder = LOCKS / f"ketsmith-card-{card.uuid}"
    with suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o755)
    lock = os.open(folder, os.O_RDONLY)
    os.set_inheritable(lock, True)
    return lock


def _try_to_lock(claim: Claim) -> dict[Card, int]:
    """All or none, since two jobs that each kept half would wait for ever."""
    locks: dict[Card, int] = {}
    for card in claim.among:
        lock = _open_lock(card)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            continue
        locks[card] = lock
        if len(locks) == claim.count:
            return locks
    for lock in locks.values():
        os.close(lock)
    return {}


def take_cards(claim: Claim) -> None:
    """Wait for free cards, and hide all others from CUDA, which must not have started yet.

    The kernel frees them when this process ends, however it ends, but not on `exec`.
    """
    locks = _try_to_lock(claim) if claim.count else {}
    if len(locks) < claim.count:
        log.info(f"waiting for {claim.count} GPU(s), which the jobs of another run hold.")
    while len(locks) < claim.count:
        time.sleep(SECONDS_BETWEEN_TRIES)
        locks = _try_to_lock(claim)
    for card, lock in locks.items():
        fcntl.flock(lock, fcntl.LOCK_SH)  # still keeps other jobs out, but lets `join_cards` in
        log.info(f"takes GPU {card.label} ({card.kind}).")
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(card.label for card in locks)


def join_cards(claim: Claim) -> None:
    """torchrun's workers inherit no lock, and compute on if torchrun alone is killed."""
    for card in claim.among:
        if card.label in os.environ["CUDA_VISIBLE_DEVICES"].split(","):
            fcntl.flock(_open_lock(card), fcntl.LOCK_SH)
