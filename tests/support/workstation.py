"""A stand-in for a machine with cards and no Slurm, for every Python process of a project.

It plays CUDA's driver, puts each GPU job under `pretend_cuda` with the cards that the job can
see, and notes from when to when each process has a card. It imports nothing of ketsmith, since
it runs before a job's launcher does.
"""

import atexit
import ctypes
import json
import os
import re
import secrets
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

NO_DEVICE = 100  # the driver's error code


class Driver:
    """libcuda, as far as ketsmith calls it. `kinds` has each card's name under its UUID."""

    def __init__(self, kinds):
        self.kinds = kinds

    def visible(self):
        names = {f"GPU-{uuid}": uuid for uuid in self.kinds}
        found = []
        for entry in os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(names)).split(","):
            matches = [
                uuid
                for index, (name, uuid) in enumerate(names.items())
                if entry == str(index) or (entry.startswith("GPU-") and name.startswith(entry))
            ]
            if len(matches) != 1:
                break
            found += matches
        return found

    def cuInit(self, flags):
        return 0 if self.visible() else NO_DEVICE

    def cuDriverGetVersion(self, version):
        version._obj.value = 13000

    def cuDeviceGetCount(self, count):
        count._obj.value = len(self.visible())

    def cuDeviceGet(self, device, index):
        device._obj.value = index

    def cuDeviceGetUuid_v2(self, uuid, device):
        uuid.raw = bytes.fromhex(self.visible()[device.value])

    def cuDeviceGetName(self, name, length, device):
        name.value = self.kinds[self.visible()[device.value]].encode()

    def loader(self, load=ctypes.CDLL):
        """What takes the place of `ctypes.CDLL`."""

        class Library(load):
            def __new__(cls, name, *args, **options):
                return self if name == "libcuda.so.1" else load(name, *args, **options)

        return Library


@dataclass(frozen=True)
class Use:
    job: str
    card: str
    start: float
    end: float

    @property
    def stage(self):
        return self.job.partition("/")[0]

    def overlaps(self, other):
        return max(self.start, other.start) < min(self.end, other.end)


def play(folder, kinds):
    """Runs as each Python process starts."""
    driver = Driver(kinds)
    ctypes.CDLL = driver.loader()
    job = re.search(r"logs/((?:train|sample|probe|anatomy|check)/.+)\.\w+$", sys.orig_argv[-1])
    if not job or "torch.distributed.run" in sys.orig_argv:
        return
    started = []

    def start_cuda(event, arguments):
        """The real one, too, reads CUDA_VISIBLE_DEVICES no earlier than torch is imported."""
        if event != "import" or arguments[0] != "ketsmith.llm.network.cuda" or started:
            return
        started.append(time.time())
        from support.cuda import pretend_cuda

        cards = driver.visible()
        started.append(pretend_cuda(len(cards)))  # kept, or it would be collected and end
        started[-1].__enter__()
        atexit.register(note, cards[int(os.environ.get("LOCAL_RANK", 0))])

    def note(card):
        use = [job[1], card, started[0], time.time()]
        Path(folder, f"{os.getpid()}.json").write_text(json.dumps(use))

    sys.addaudithook(start_cuda)


class Workstation:
    def __init__(self, cards):
        # The cards' locks are the whole machine's, so no two tests may have the same cards.
        self.kinds = {secrets.token_hex(16): "Stand-in H100" for _ in range(cards)}

    @contextmanager
    def adopt(self, project):
        before = project.env
        with tempfile.TemporaryDirectory() as folder:
            self.folder = Path(folder)
            hook = f"from support.workstation import play\nplay({folder!r}, {self.kinds!r})\n"
            (self.folder / "sitecustomize.py").write_text(hook)
            path = os.pathsep.join([before["PYTHONPATH"], folder, str(Path(__file__).parents[1])])
            project.env = before | {"PYTHONPATH": path}
            project.env.pop("CUDA_VISIBLE_DEVICES", None)
            try:
                yield self
            finally:
                project.env = before
                for uuid in self.kinds:
                    for lock in Path("/tmp").glob(f"ketsmith-card-{uuid}"):
                        lock.rmdir()

    def uses(self):
        return [Use(*json.loads(path.read_text())) for path in self.folder.glob("*.json")]

    @staticmethod
    def clashes(uses):
        return [(a, b) for a, b in combinations(uses, 2) if a.card == b.card and a.overlaps(b)]
