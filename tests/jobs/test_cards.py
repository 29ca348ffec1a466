"""How jobs come by cards of their own, and plan for them, where there is no Slurm."""

import ctypes
import logging
import subprocess
import sys
from contextlib import ExitStack

import pytest
import torch
from support.cuda import pretend_cuda
from support.workstation import Driver

from ketsmith.errors import KetsmithError
from ketsmith.jobs.cards import visible_cards
from ketsmith.jobs.machine import Machine
from ketsmith.llm.network import hardware
from ketsmith.llm.network.hardware import GIB, choose_hardware, gpu_working_memory
from ketsmith.study.resources import Resources
from ketsmith.study.schema import Compute, Site

UUIDS = [letter * 32 for letter in "abc"]
# It holds its cards until its input ends, and does so after an exec, as a job of torchrun does.
JOB = """
import logging, os, pathlib, sys
from ketsmith.jobs import cards
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")
cards.LOCKS, cards.SECONDS_BETWEEN_TRIES = pathlib.Path(sys.argv[1]), 0.01
claim = cards.Claim(int(sys.argv[2]), tuple(cards.Card(c, c.lower(), "H100") for c in sys.argv[3]))
(cards.join_cards if "RANK" in os.environ else cards.take_cards)(claim)
os.execv("/bin/sh", ["sh", "-c", 'echo "has $CUDA_VISIBLE_DEVICES"; read line'])
"""


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (None, {"0": "a", "1": "b", "2": "c"}),
        ("", {}),
        ("-1", {}),
        ("2,0", {"2": "c", "0": "a"}),
        ("1,7,0", {"1": "b"}),
        ("GPU-cc,GPU-b", {"GPU-cc": "c", "GPU-b": "b"}),
    ],
)
def test_a_card_keeps_its_identity_however_it_is_selected(listed, expected, monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", Driver(dict.fromkeys(UUIDS, "H100")).loader())
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if listed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert {card.label: card.uuid[0] for card in visible_cards.__wrapped__()} == expected


@pytest.fixture
def start(tmp_path):
    """Starts a job among cards named by letters. `a` and `A` select the same card."""
    with ExitStack() as stack:

        def started(count, among):
            command = [sys.executable, "-c", JOB, tmp_path, str(count), among]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            job = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(job.kill)
            return job

        yield started


def state(job):
    return next(line.strip() for line in job.stdout if not line.startswith("takes"))


def kill(job):
    job.kill()
    job.wait()


def test_a_job_waits_for_all_its_cards_holding_none_and_gets_those_of_a_killed_job(start):
    first = start(2, "abc")
    assert state(first) == "has a,b"
    second = start(2, "ABC")
    assert state(second).startswith("waiting for 2 GPU(s)")
    third = start(1, "abc")
    assert "has c" in (state(third) for _ in range(2))  # the second may have just been trying it
    kill(first)
    assert state(second) == "has A,B"


def test_a_worker_that_outlives_torchrun_keeps_the_card(start, monkeypatch):
    torchrun = start(1, "ab")
    assert state(torchrun) == "has a"
    with monkeypatch.context() as inside:
        inside.setenv("RANK", "0")
        inside.setenv("CUDA_VISIBLE_DEVICES", "a")
        assert state(start(1, "ab")) == "has a"
    kill(torchrun)
    assert state(start(1, "ab")) == "has b"


@pytest.mark.parametrize(
    ("device", "cores", "cards", "threads"),
    [("cuda", 16, 0, 8), ("cuda", 16, 1, 8), ("cuda", 16, 4, 3), ("cpu", 16, 4, 8)],
)
def test_every_card_can_have_a_job_and_leave_cores_over(device, cores, cards, threads):
    assert Resources(Compute(device=device), Site(), cores, lambda: cards).threads == threads


@pytest.mark.parametrize(("cards", "counted"), [(0, None), (1, 1)])
def test_a_gpu_type_that_only_sbatch_takes_hides_no_job_from_the_count(cards, counted):
    site = Resources(Compute(), Site(gpu_type="a100-80gb"), 2, lambda: cards)
    assert site.gpu(1, 1)["gpu"](None) == counted


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(hardware.log, "propagate", True)
    caplog.set_level(logging.INFO, "ketsmith")
    return caplog


@pytest.mark.parametrize(
    ("card", "cap", "others", "planned"),
    [(24, 80, 0, 24), (24, 80, 1.5, 24), (8, 80, 0.7, 8), (80, 40, 30, 40), (80, 80, 30.2, 50)],
)
def test_the_plan_changes_only_when_it_does_not_fit(card, cap, others, planned, said, monkeypatch):
    model, weights, context = torch.nn.Linear(1, 1), 2, 0.5
    free = int((card - others - weights - context) * GIB)
    with pretend_cuda(memory_gb=card), monkeypatch.context() as inside:
        inside.setattr(torch.cuda, "mem_get_info", lambda device: (free, card * GIB))
        inside.setattr(torch.cuda, "memory_reserved", lambda device: weights * GIB)
        memory = choose_hardware(Machine("cuda", cap), "bf16").working_memory(model)
    assert memory == gpu_working_memory(model, planned * GIB)
    assert (f"gpu_memory_gb: {planned} " in said.text) == (planned < min(card, cap))


@pytest.mark.parametrize(("driver", "level"), [(None, "INFO"), ("12.4", "WARNING")])
def test_auto_says_that_it_takes_the_cpu(driver, level, said, monkeypatch):
    monkeypatch.setattr(hardware, "driver_cuda_version", lambda: driver)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_hardware(Machine("auto"), "fp32").device.type == "cpu"
    assert [(record.levelname, "CPU" in record.message) for record in said.records] == [
        (level, True)
    ]


def test_auto_does_not_leave_a_card_for_the_cpu(monkeypatch):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pretend_cuda(cards=1), pytest.raises(KetsmithError, match=r"needs 2 .* can use 1"):
        choose_hardware(Machine("auto"), "fp32")
