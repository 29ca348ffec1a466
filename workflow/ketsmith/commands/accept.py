"""`ketsmith accept`: let refactored code stand in for the code that it replaced.

Only the user knows which code that was. So if there may have been several, they must name one.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ketsmith.errors import Damaged, KetsmithError
from ketsmith.files import Json, read_versioned_json, write_json
from ketsmith.jobs.code_hash import ACCEPTED_FILE, accepted_versions, oldest_equal, released_version
from ketsmith.jobs.job import Job
from ketsmith.jobs.receipts import RECEIPT_VERSION, Digests, read_receipt


def _generator(settings: Json) -> str | None:
    return settings.get("draws", {}).get("generator")


def _in_other_studies(jobs: list[Job], whole_stage: bool) -> Iterator[tuple[str, float]]:
    """When jobs like these started under each version. What is accepted holds for them too."""
    results, ids, generator = (
        Path(jobs[0].results),
        {j.id for j in jobs},
        _generator(jobs[0].settings),
    )
    for study in set(results.parent.glob("*/receipts")) - {results / "receipts"}:
        for path in study.glob(f"{jobs[0].stage}/**/*.json"):
            with suppress(Damaged):
                receipt = read_versioned_json(path, RECEIPT_VERSION)[1]
                alike = _generator(receipt["settings"]) == generator if generator else whole_stage
                if alike or str(path.relative_to(study).with_suffix("")) in ids:
                    yield from receipt.get("started", {}).items()


@dataclass(frozen=True)
class Past:
    """Of jobs that share their code, the versions of it that they have run under."""

    present: str
    released: str | None  # ketsmith's own, which was there whether it ran or not
    started: dict[str, float]  # when each last did
    results: Counter[str]  # how many finished results each made
    outdated: bool  # whether any work, finished or not, is from another version alone

    @classmethod
    def of(cls, jobs: list[Job], accepted: dict[str, str], whole_stage: bool) -> "Past":
        present, digests = jobs[0].code_version, Digests()
        started, results, outdated = dict[str, float](), Counter[str](), False
        for receipt in (read_receipt(job, digests) for job in jobs):
            own = {oldest_equal(code, accepted): when for code, when in receipt.started.items()}
            started |= {code: max(when, started.get(code, 0)) for code, when in own.items()}
            made_by = receipt.code and oldest_equal(receipt.code, accepted)
            results.update([made_by] if made_by else [])
            outdated |= made_by != present and bool(own.keys() - {present})
        released = released_version(jobs[0].code_names)
        for code, when in _in_other_studies(jobs, whole_stage and not released):
            started.setdefault(oldest_equal(code, accepted), when)
        return cls(
            present, released and oldest_equal(released, accepted), started, results, outdated
        )

    @property
    def earlier(self) -> list[str]:
        versions = {*self.started, *filter(None, [self.released])} - {self.present}
        return sorted(versions, key=lambda version: self.started.get(version, 0))

    @property
    def replaced(self) -> str | None:
        """The version that the present code must be a refactor of, if there is no doubt."""
        earlier = self.earlier
        # Code that was there before the other version is no refactor of it: an edit was undone.
        since = self.started.get(self.present, float("inf"))
        undone = self.present == self.released or since < self.started.get(earlier[0], 0)
        return earlier[0] if len(earlier) == 1 and not undone else None

    def describe(self, version: str) -> str:
        when = time.strftime("%F %T", time.localtime(self.started.get(version)))
        facts = ["ketsmith as released"] if version == self.released else []
        facts += [f"last started {when}" if version in self.started else "never started"]
        return f"{version} ({'; '.join(facts)}; made {self.results[version]} of the results)"


def accept_refactor(jobs: list[Job], stages: list[str], named: list[str]) -> str:
    """`named` are the versions that the user says were replaced."""
    known = sorted({job.stage for job in jobs})
    if unknown := set(stages) - {*known, "all"}:
        raise KetsmithError(f"there is no stage '{min(unknown)}'; choose from {', '.join(known)}.")
    by_code = defaultdict(list)
    for job in jobs:
        by_code[job.stage, job.code_version].append(job)

    before, new, lines, changed = accepted_versions(), dict[str, str](), [], set()
    for (stage, present), sharing in by_code.items():
        whole_stage = len(sharing) == sum(job.stage == stage for job in jobs)
        if not (past := Past.of(sharing, before, whole_stage)).outdated:
            continue
        if stage not in stages and "all" not in stages:
            changed.add(stage)
            continue
        code, chosen = " with ".join(sharing[0].code_names), [v for v in past.earlier if v in named]
        if len(chosen) > 1:
            raise KetsmithError(f"{code} replaced only one version; give --replaces just that one.")
        if replaced := chosen[0] if chosen else past.replaced:
            new[present] = replaced
            lines.append(f"Accepted {code} in place of {past.describe(replaced)}.")
            if past.results.keys() - {replaced, present}:
                lines.append("  Some of its results come from other code, and stay stale.")
        else:
            lines.append(
                f"Not accepted: {code}. If its code is now a refactor of one of these versions, "
                "run this again with --replaces VERSION."
            )
            lines += [f"  {past.describe(version)}" for version in past.earlier]
    if unused := set(named) - set(new.values()):
        raise KetsmithError(f"no changed code of these stages had the version {min(unused)}.")
    if new:
        write_json(ACCEPTED_FILE, {"accepted": before | new})
        lines.append(f"Keep {ACCEPTED_FILE} with the config.")
    if changed:
        lines.append(f"The code of these stages changed too: {', '.join(sorted(changed))}.")
    return "\n".join(lines) or "No code has changed."
