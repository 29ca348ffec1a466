"""A real one-node Slurm on loopback, with device files standing in for GPUs."""

import getpass
import os
import secrets
import shutil
import socket
import stat
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml
from support.project import wait_for

GPUS = 8
PROFILE = ("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", 1)
SITE = {"cpu_partition": "small", "gpu_partition": "accelerated", "gpu_type": "a100-80gb"}


def why_unavailable():
    missing = [
        name for name in ("slurmctld", "slurmd", "sbatch", "munged") if not shutil.which(name)
    ]
    if missing:
        return f"Slurm is not installed (no {', '.join(missing)})"
    if os.geteuid() != 0:
        return "starting a Slurm takes root"
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        return "the host name does not resolve to loopback, so Slurm would listen on the network"
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf"), "USER": getpass.getuser()}

    def call(self, *command):
        return subprocess.run(
            command, env=os.environ | self.env, capture_output=True, text=True
        ).stdout

    def jobs(self):
        """What Slurm knows of every job, oldest first."""
        lines = self.call("scontrol", "show", "job", "--oneliner").splitlines()
        jobs = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
        return sorted(filter(None, jobs), key=lambda job: int(job["JobId"]))

    def adopt(self, project, **site):
        project.env |= self.env
        (project.folder / "profiles/slurm/site.yaml").write_text(yaml.safe_dump(SITE | site))
        return project

    def preempt(self):
        """An urgent job takes every GPU for a moment, and Slurm cancels those that had one."""
        urgent = ("--partition=urgent", f"--gpus={GPUS}", "--mem=1", "--output=/dev/null")
        assert self.call("sbatch", *urgent, "--wrap=true")


def write_files(folder, changes):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        # A requeued job waits for its old credential to expire.
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=10",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=2",
        "MinJobAge": 7200,
        "KillWait": 10,
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "GresTypes": "gpu",
        **changes,
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=256000 Features=fast,big "
        f"Gres=gpu:a100-80gb:{GPUS}",
    }
    partitions = (
        "general Default=YES",
        "small PreemptMode=OFF",
        "accelerated MaxTime=240",
        "lean MaxMemPerNode=500",
        "urgent PriorityTier=2",
    )
    lines = [f"{key}={value}" for key, value in settings.items()]
    lines += [f"PartitionName={partition} Nodes={host}" for partition in partitions]
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    (folder / "gres.conf").write_text(f"Name=gpu Type=a100-80gb File={folder}/gpu[0-{GPUS - 1}]\n")
    for index in range(GPUS):
        os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)  # noqa: PTH116
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    (folder / "munge.key").chmod(0o600)


@contextmanager
def running_cluster(**changes):
    """`changes` are lines of slurm.conf."""
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("KETSMITH_REQUIRE_SLURM") else pytest.skip)(reason)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_files(folder, changes)
        cluster = Cluster(folder)
        munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        log = stack.enter_context((folder / "daemons.log").open("w"))

        def start(*command):
            daemon = subprocess.Popen(command, env=os.environ | cluster.env, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge)
        wait_for((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D", "-c")
        start("slurmd", "-D", "-c")
        wait_for(lambda: cluster.call("sinfo", "-h", "-o", "%t").strip() == "idle", 60)
        try:
            yield cluster
        finally:
            cluster.call("scancel", "--user=root")
            wait_for(lambda: not cluster.call("squeue", "-h"), 60)
