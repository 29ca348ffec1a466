"""Run one job of the frozen plan, and leave its receipt."""

import errno
import logging
import os
import resource
import sys
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.jobs import slurm
from ketsmith.jobs.calling import call
from ketsmith.jobs.cards import Claim, join_cards, take_cards
from ketsmith.jobs.code_hash import code_versions
from ketsmith.jobs.interruption import Interrupted, OutOfTime
from ketsmith.jobs.job import PLAN_VARIABLE, Job, read_plan
from ketsmith.jobs.locks import exclusive
from ketsmith.jobs.machine import Machine, is_leader
from ketsmith.jobs.receipts import Digests, Receipt, note_start, planned_at, write_receipt
from ketsmith.progress import log

LIBRARIES = ("numpy", "scipy", "pyarrow", "qiskit", "qiskit_aer", "torch", "transformers", "peft")
# By default the processes would meet under the node's own name, which need not resolve.
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def start_logging(job: Job) -> None:
    """Lines go to the rule's log, which is standard error, and to the terminal. A job that
    resumes also adds them to a log of all its attempts."""
    log.propagate = False
    log.setLevel(logging.INFO if is_leader() else logging.ERROR)
    streams = [(sys.stderr, "%(asctime)s"), (sys.stdout, f"[{job.id}]")]
    if job.resumes:
        kept = Path(job.log).with_suffix(".log")
        kept.parent.mkdir(parents=True, exist_ok=True)
        streams.append((kept.open("a", encoding="utf-8"), "%(asctime)s"))
    for stream, pattern in streams:
        handler = logging.StreamHandler(stream)
        handler.setFormatter(logging.Formatter(f"{pattern} %(message)s", "%F %T"))
        log.addHandler(handler)


def limit_process(machine: Machine) -> None:
    """Libraries read these once, when they are imported."""
    threads = int(os.environ.get("OMP_NUM_THREADS", 1))
    if "RANK" not in os.environ:
        threads = max(1, threads // machine.processes)
    for name in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{name}_NUM_THREADS"] = str(threads)
    os.environ |= {"QISKIT_PARALLEL": "FALSE", "HF_HUB_DISABLE_TELEMETRY": "1"}
    os.environ.setdefault("PYTORCH_ALLOC_CONF", "expandable_segments:True")  # batches vary in size
    if not machine.online:
        os.environ["HF_HUB_OFFLINE"] = "1"


def on_own_cards(job: Job, claim: Claim) -> Job:
    """The job once it holds its cards, with no more processes than cards."""
    wanted = job.machine.processes
    if "RANK" in os.environ:
        join_cards(claim)
    else:
        take_cards(claim)
        if 0 < claim.count < wanted:
            log.info(f"has {claim.count} of the {wanted} GPUs it asks for; the global batch stays.")
    return replace(job, machine=replace(job.machine, processes=min(wanted, claim.count or wanted)))


def require_as_planned(job: Job) -> None:
    if job.code_version not in code_versions(job.code_names):
        raise KetsmithError("its code changed after it was planned; start Snakemake again.")
    for receipt, expected in job.makers.items():
        if planned_at(Path(receipt)) != expected:
            raise KetsmithError(
                f"another run of Snakemake has made its input anew (see {receipt}); start "
                "Snakemake again."
            )


def peak_mb() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 10**6
    # On Linux, getrusage would count the memory of the process that started this one.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kibibytes) * 1024 // 10**6


def run(job: Job) -> None:
    if job.resumes:
        job = replace(job, machine=replace(job.machine, deadline=slurm.deadline()))
    if not is_leader():
        call(job)
        return
    with exclusive(job.receipt.with_suffix(".lock")):
        require_as_planned(job)
        digests, started = Digests(), time.monotonic()
        attempts = note_start(job, digests).started
        inputs = {k: [str(digests.of(path)) for path in paths] for k, paths in job.inputs.items()}
        call(job)
        receipt = Receipt(
            attempts,
            job.code_version,
            job.settings,
            inputs,
            {name: str(digests.of(path)) for name, path in job.outputs.items()},
            job.planned_at,
            seconds=round(time.monotonic() - started, 1),
            cpu_seconds=round(time.process_time(), 1),
            peak_mb=peak_mb(),
            versions={name: version(name) for name in LIBRARIES if name in sys.modules},
        )
        write_receipt(job, receipt)
    print(f"finished in {receipt.seconds} s", file=sys.stderr)


def main(log_file: str) -> int:
    job = next(job for job in read_plan(Path(os.environ[PLAN_VARIABLE])) if job.log == log_file)
    start_logging(job)
    if job.claim:
        job = on_own_cards(job, job.claim)
    limit_process(job.machine)
    if (processes := job.machine.processes) > 1 and "RANK" not in os.environ:
        worker = [f"--nproc-per-node={processes}", "--no-python", sys.executable, "-P", *sys.argv]
        os.execv(sys.executable, [sys.executable, *TORCHRUN, *worker])
    try:
        run(job)
    except (KetsmithError, Interrupted) as error:
        log.error(error)
        if isinstance(error, OutOfTime):
            slurm.requeue(is_leader())
        return 1
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            log.error(f"{error.strerror}; free some space and run again. Saved work is intact.")
        else:
            log.exception("the job failed.")
        return 1
    return 0
