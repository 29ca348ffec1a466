"""The stages of one language model, run in this process on a few records, without Snakemake."""

from functools import cache
from importlib import import_module

import pyarrow as pa
import pyarrow.compute as pc
from support.families import thesis_family

from ketsmith.data.pool import draw_pool, interleave
from ketsmith.files import read_json
from ketsmith.jobs.job import Job
from ketsmith.parquet import read_table, state_columns, states_of, write_table
from ketsmith.study.schema import Training

RECIPES = {
    "base": {"prompt": "full", "tokens": "base", "cut_head": False},
    "gates": {"prompt": "full", "tokens": "gates", "cut_head": False},
    "oracle": {"prompt": "compact", "tokens": "oracle", "cut_head": True},
}
TOP_P = {"beams": 1, "temperature": 1.0, "top_k": None, "top_p": 0.9}


@cache
def _records():
    return interleave(draw_pool(thesis_family(2, longest=2), 20, seed=0), seed=0)


class Stages:
    """Encodes 20 records of two qubits for the model in `base`. The rest runs when it is asked."""

    def __init__(self, folder, base, tokens="base", device="cpu"):
        self.folder, self.tokens = folder, tokens
        self.machine = {"device": device, "gpu_memory_gb": 80, "checkpoint_minutes": 99}
        self.machine["checkpoints"] = str(folder / "checkpoints")
        records = _records()
        write_table(folder / "train", records.filter(pc.field("role") == "train"))
        write_table(folder / "validation", records.filter(pc.field("role") != "train"))
        states = states_of(records.slice(0, 2))
        columns = {"target_id": [0, 1], "allowed_gates": [None, None], **state_columns(states)}
        columns |= state_columns(states, "shown") | state_columns(states, "exact")
        write_table(folder / "targets", pa.table(columns))
        self.run("fetch", {"source": str(base), "folder": True}, manifest="base")
        self.run("encode", RECIPES[tokens] | {"language": "qasm"}, manifest="encoding")
        self.encoding = read_json(folder / "encoding")

    def run(self, stage, settings, manifest="manifest.json", **machine):
        names = ("base", "train", "validation", "tokens", "encoding", "targets")
        inputs = {name: [self.folder / name] for name in names}
        inputs["model"] = [self.folder / "manifest.json"]
        outputs = {name: self.folder / name for name in ("tokens", "samples", "anatomy", "replies")}
        outputs["manifest"] = self.folder / manifest
        module = f"ketsmith.generators.llm.{stage}"
        job = Job(
            f"{stage}/test", module, settings, inputs, outputs, machine=self.machine | machine
        )
        import_module(module).run(job)

    def training_settings(self, precision="bf16"):
        """Three steps."""
        settings = Training(epochs=1, warmup_steps=0, learning_rate=0.01, eval_steps=2).model_dump()
        settings |= {"batch_size": 6, "rank": 4, "alpha": 8, "seed": 0, "precision": precision}
        settings["loss_on"] = "answer" if self.tokens == "oracle" else "all"
        return settings

    def train(self, precision="bf16", **machine):
        """Returns the record of the training."""
        self.run("train", self.training_settings(precision), **machine)
        return read_json(self.folder / "manifest.json")["training"]

    def sample(self, samples=3, **decoding):
        settings = {"blocks": [[0, 2]], "samples": samples, "repeats": 1, "seed": 0}
        self.run("sample", settings | TOP_P | decoding)
        return read_table(self.folder / "samples")["text"].to_pylist()
