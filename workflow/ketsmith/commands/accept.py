"""`ketsmith accept`: let refactored code stand in for the code that made the results."""

from ketsmith.errors import KetsmithError
from ketsmith.files import write_json
from ketsmith.jobs.code_hash import ACCEPTED_FILE, accepted_hashes, actual_code_hash
from ketsmith.jobs.plan import Plan
from ketsmith.jobs.receipts import read_receipt


def accept_refactor(plan: Plan, stages: list[str]) -> str:
    known = sorted({job.stage for job in plan.jobs.values()})
    if unknown := set(stages) - {*known, "all"}:
        raise KetsmithError(f"there is no stage '{min(unknown)}'; choose from {', '.join(known)}.")
    earlier: dict[str, set[str]] = {}
    changed = set()
    for job in plan.jobs.values():
        code = read_receipt(plan, job).get("code")
        if code is None:
            continue
        if job.stage in stages or "all" in stages:
            earlier.setdefault(job.module, set()).add(code)
        elif code != job.code:
            changed.add(job.stage)

    accepted, lines = accepted_hashes(), []
    for module, codes in earlier.items():
        actual = actual_code_hash(module)
        if len(codes) > 1:
            raise KetsmithError(
                f"the results of {module} come from {len(codes)} versions of its code, and only "
                "one can be accepted; nothing was changed. Run Snakemake to bring them in line."
            )
        if (code := codes.pop()) != accepted.get(actual, actual):
            accepted[actual] = code
            lines.append(f"Accepted {module}.")
    if lines:
        write_json(ACCEPTED_FILE, {"accepted": accepted})
        lines.append(f"Keep {ACCEPTED_FILE} with the config.")
    if changed:
        lines.append(f"The code of these stages changed too: {', '.join(sorted(changed))}.")
    return "\n".join(lines) or "No code has changed."
