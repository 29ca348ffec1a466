"""`ketsmith accept`: let refactored code stand in for the code that made the results."""

from collections import defaultdict

from ketsmith.errors import KetsmithError
from ketsmith.files import write_json
from ketsmith.jobs.code_hash import ACCEPTED_FILE, accepted_versions, code_versions, oldest_equal
from ketsmith.jobs.job import Job
from ketsmith.jobs.receipts import Digests, read_receipt


def earlier_versions(jobs: list[Job]) -> dict[str, float]:
    """Of jobs that share their code: the version that each last ran under before this, and when.

    A rerun that was begun under the present code and did not finish changes nothing here.
    """
    present, digests, found = code_versions(jobs[0].code_names), Digests(), dict[str, float]()
    for receipt in (read_receipt(job, digests) for job in jobs):
        others = {code: when for code, when in receipt.started.items() if code not in present}
        if others and receipt.code not in present:
            last = max(others, key=others.__getitem__)
            found[last] = max(others[last], found.get(last, 0))
    return found


def accept_refactor(jobs: list[Job], stages: list[str]) -> str:
    known = sorted({job.stage for job in jobs})
    if unknown := set(stages) - {*known, "all"}:
        raise KetsmithError(f"there is no stage '{min(unknown)}'; choose from {', '.join(known)}.")
    by_code = defaultdict(list)
    for job in jobs:
        by_code[job.stage, job.code_version].append(job)

    before, accepted, lines, changed = accepted_versions(), accepted_versions(), [], set()
    for (stage, present), sharing in by_code.items():
        if not (earlier := earlier_versions(sharing)):
            continue
        if stage not in stages and "all" not in stages:
            changed.add(stage)
            continue
        # Results that were stale before the refactor must stay so.
        last = accepted[present] = oldest_equal(max(earlier, key=earlier.__getitem__), before)
        lines.append(f"Accepted {sharing[0].code_names[-1]}.")
        if any(oldest_equal(version, before) != last for version in earlier):
            lines.append("  Some of its results come from still older code, and stay stale.")
    if lines:
        write_json(ACCEPTED_FILE, {"accepted": accepted})
        lines.append(f"Keep {ACCEPTED_FILE} with the config.")
    if changed:
        lines.append(f"The code of these stages changed too: {', '.join(sorted(changed))}.")
    return "\n".join(lines) or "No code has changed."
