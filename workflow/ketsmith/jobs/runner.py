"""Run one job of the frozen plan, and leave its receipt."""

import errno
import logging
import os
import resource
import sys
import time
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.jobs import slurm
from ketsmith.jobs.code_hash import code_hash
from ketsmith.jobs.interruption import Interrupted, OutOfTime
from ketsmith.jobs.job import Job
from ketsmith.jobs.locks import exclusive
from ketsmith.jobs.plan import PLAN_VARIABLE, Plan
from ketsmith.jobs.receipts import read_receipt, receipt_path, stamp, write_receipt
from ketsmith.progress import log

LIBRARIES = ("numpy", "scipy", "pyarrow", "qiskit", "qiskit_aer", "torch", "transformers", "peft")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def start_logging(plan: Plan, job: Job, leader: bool) -> None:
    """Lines go to the rule's log, which is standard error, and to the terminal. A job that
    resumes also adds them to a log of all its attempts."""
    log.propagate = False
    log.setLevel(logging.INFO if leader else logging.ERROR)
    streams = [(sys.stderr, "%(asctime)s"), (sys.stdout, f"[{job.id}]")]
    if job.machine.get("resumable"):
        kept = plan.folder / "logs" / f"{job.id}.log"
        kept.parent.mkdir(parents=True, exist_ok=True)
        streams.append((kept.open("a", encoding="utf-8"), "%(asctime)s"))
    for stream, pattern in streams:
        handler = logging.StreamHandler(stream)
        handler.setFormatter(logging.Formatter(f"{pattern} %(message)s", "%F %T"))
        log.addHandler(handler)


def limit_process(job: Job) -> None:
    """Libraries read these once, when they are imported."""
    threads = int(os.environ.get("OMP_NUM_THREADS", 1))
    if "RANK" not in os.environ:
        threads = max(1, threads // job.machine.get("processes", 1))
    for name in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{name}_NUM_THREADS"] = str(threads)
    os.environ |= {"QISKIT_PARALLEL": "FALSE", "HF_HUB_DISABLE_TELEMETRY": "1"}
    os.environ.setdefault("PYTORCH_ALLOC_CONF", "expandable_segments:True")  # batches vary in size
    if not job.machine.get("online"):
        os.environ["HF_HUB_OFFLINE"] = "1"


def require_as_planned(plan: Plan, job: Job) -> None:
    if code_hash(job.module) != job.code:
        raise KetsmithError("its code changed after it was planned; start Snakemake again.")
    for maker in {plan.maker[path] for path in job.all_inputs if path in plan.maker}:
        if read_receipt(plan, plan.jobs[maker]).get("key") != plan.jobs[maker].key:
            raise KetsmithError(
                f"its input from {maker} was made under another config; start Snakemake again."
            )


def peak_mb() -> int:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit // 10**6


def run(plan: Plan, job: Job, leader: bool) -> None:
    if job.machine.get("resumable"):
        job = replace(job, machine={**job.machine, "deadline": slurm.deadline()})
    if not leader:
        import_module(job.module).run(job)
        return
    with exclusive(receipt_path(plan, job).with_suffix(".lock")):
        require_as_planned(plan, job)
        write_receipt(plan, job)  # without a key, it marks the outputs as unfinished
        inputs, started = {path: stamp(path) for path in job.all_inputs}, time.monotonic()
        import_module(job.module).run(job)
        seconds = round(time.monotonic() - started, 1)
        versions = {name: version(name) for name in LIBRARIES if name in sys.modules}
        cost = {
            "seconds": seconds,
            "cpu_seconds": round(time.process_time(), 1),
            "peak_mb": peak_mb(),
        }
        write_receipt(plan, job, key=job.key, inputs=inputs, **cost, versions=versions)
    print(f"finished in {seconds} s", file=sys.stderr)


def main(job_id: str) -> int:
    plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
    job = plan.jobs[job_id]
    limit_process(job)
    if (processes := job.machine.get("processes", 1)) > 1 and "RANK" not in os.environ:
        torchrun = ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={processes}"]
        worker = ["--no-python", sys.executable, "-P", *sys.argv]
        os.execv(sys.executable, [sys.executable, *torchrun, *worker])
    leader = os.environ.get("RANK", "0") == "0"
    start_logging(plan, job, leader)
    try:
        run(plan, job, leader)
    except (KetsmithError, Interrupted) as error:
        log.error(error)
        if isinstance(error, OutOfTime):
            slurm.requeue(leader)
        return 1
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            log.error(f"{error.strerror}; free some space and run again. Saved work is intact.")
        else:
            log.exception("the job failed.")
        return 1
    return 0
