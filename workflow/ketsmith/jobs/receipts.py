"""Receipts record what a job was run with, and what it made. They decide what is stale.

They lie among the results and hold hashes of content, so the decision survives a touch, a copy and
the loss of `.snakemake/`. Each answers for its own job alone: Snakemake passes staleness on.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ketsmith.errors import Damaged
from ketsmith.files import file_digest, read_json, read_versioned_json, write_json
from ketsmith.jobs.code_hash import code_versions
from ketsmith.jobs.job import Job

RECEIPT_VERSION = 2
KNOWN_DIGESTS = Path(".snakemake/ketsmith/digests.json")


@dataclass(frozen=True)
class Receipt:
    """The last attempt that finished. An attempt that does not finish leaves it standing."""

    started: dict[str, float] = field(default_factory=dict)  # when each code version last did
    code: str | None = None  # None if no attempt has finished
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    planned_at: float = 0
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_mb: int | None = None
    versions: dict[str, str] = field(default_factory=dict)


class Upgraded(Receipt):
    """What an earlier release's receipt comes to. The first run that is not dry stores it."""


class Digests:
    """The hashes of files, remembered for as long as the file system shows them unchanged."""

    def __init__(self) -> None:
        self.known: dict[str, list[Any]] = {}
        with suppress(FileNotFoundError, Damaged):
            self.known = read_json(KNOWN_DIGESTS)["files"]

    def of(self, path: str) -> str | None:
        try:
            stat = Path(path).stat()
        except FileNotFoundError:
            return None
        mark = [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        if self.known.get(path, [None])[:-1] != mark:
            self.known[path] = [*mark, file_digest(Path(path))]
        return self.known[path][-1]

    def save(self) -> None:
        write_json(KNOWN_DIGESTS, {"files": self.known})


@cache
def _as_readers_found_them(results: Path) -> dict[str, list[str]]:
    """For each file, the hashes that receipts of version 1 have for it as an input."""
    found = defaultdict(list)
    for receipt in sorted(results.glob("receipts/**/*.json")):
        with suppress(FileNotFoundError, Damaged):
            version, content = read_versioned_json(receipt, RECEIPT_VERSION)
            for path, stamp in content.get("inputs", {}).items() if version == 1 else ():
                found[path].append(stamp["digest"])
    return found


def _outputs_of_version_1(job: Job, digests: Digests) -> Iterator[tuple[str, str]]:
    """It knew no outputs. Each is taken as it stands, unless all who read it found another."""
    for name, path in job.outputs.items():
        now, then = digests.of(path), _as_readers_found_them(Path(job.results).resolve()).get(path)
        if content := then[0] if then and now not in then else now:
            yield name, content


def _from_version_1(job: Job, old: dict[str, Any], digests: Digests) -> Receipt:
    """Its settings were one flat mapping, and its inputs went by path."""
    started = {old["code"]: job.receipt.stat().st_mtime}
    if "key" not in old:
        return Receipt(started)
    flat = old["settings"] | {"number": old["settings"].get("count")}
    groups = {k: now for k, now in job.settings.items() if isinstance(now, dict) and k not in flat}

    def then(name: str, now: Any) -> Any:
        if name in groups:
            return {key: flat.get(key) for key in now}
        return None if now is None and any(name in g for g in groups.values()) else flat.get(name)

    by_path = {path: stamp["digest"] for path, stamp in old["inputs"].items()}

    def content(name: str, path: str) -> str:
        # A recipe's own data was kept from the targets of the day, not from its pool's reserve. It
        # still serves, as the scorer flags whatever else is in it.
        if name == "pool" and "drawn_train" in job.inputs:
            return digests.of(path) or ""
        return by_path.get(path, "")

    return Upgraded(
        started,
        old["code"],
        {name: then(name, now) for name, now in job.settings.items()},
        {name: [content(name, path) for path in paths] for name, paths in job.inputs.items()},
        dict(_outputs_of_version_1(job, digests)),
        seconds=old["seconds"],
        versions=old["versions"],
    )


def read_receipt(job: Job, digests: Digests) -> Receipt:
    """One that is lost or damaged vouches for nothing."""
    try:
        version, content = read_versioned_json(job.receipt, RECEIPT_VERSION)
        return _from_version_1(job, content, digests) if version == 1 else Receipt(**content)
    except (FileNotFoundError, Damaged, KeyError, TypeError):
        return Receipt()


def planned_at(receipt: Path) -> float:
    """Which run of Snakemake made the outputs that a receipt stands for."""
    try:
        return read_versioned_json(receipt, RECEIPT_VERSION)[1].get("planned_at", 0)
    except (FileNotFoundError, Damaged):
        return 0


def write_receipt(job: Job, receipt: Receipt) -> None:
    write_json(job.receipt, asdict(receipt), RECEIPT_VERSION)


def note_start(job: Job, digests: Digests) -> Receipt:
    """`ketsmith accept` needs the code behind unfinished work too."""
    receipt = read_receipt(job, digests)
    receipt = replace(receipt, started=receipt.started | {job.code_version: time.time()})
    write_receipt(job, receipt)
    return receipt


class Change(NamedTuple):
    kind: Literal["params", "code", "input"]  # as `snakemake --list-changes` sorts them
    text: str


def _differing(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name in sorted(then.keys() | now.keys()):
        old, new = then.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differing(old, new)
        elif old != new:
            short = len(f"{old}{new}") < 40
            yield f"{name} went from {old} to {new}" if short else f"{name} changed"


def changes(job: Job, receipt: Receipt, digests: Digests, made: Mapping[str, str]) -> list[Change]:
    """Why the job's outputs are stale. `made` has the hash of each input as its job left it, which
    stands in for one that has been deleted since."""
    if receipt.code is None:
        return [Change("input", "no receipt shows that it finished")]
    found = [Change("params", text) for text in _differing(receipt.settings, job.settings)]
    if receipt.code not in code_versions(job.code_names):
        found.append(Change("code", "its code changed"))
    for name in sorted(receipt.inputs.keys() | job.inputs.keys()):
        paths, then = job.inputs.get(name, []), receipt.inputs.get(name, [])
        now = [digests.of(path) or made.get(path) for path in paths]
        if now != then:
            found.append(Change("input", f"its input '{name}' changed"))
    for name, path in job.outputs.items():
        if name in receipt.outputs and digests.of(path) not in (None, receipt.outputs[name]):
            found.append(Change("input", f"{path} is not as the job left it"))
    return found
