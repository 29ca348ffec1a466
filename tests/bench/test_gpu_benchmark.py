import os
import subprocess
import sys

import pandas as pd
import pytest
from support.cuda import CARD_NAME, pretend_cuda

from ketsmith.bench import gpu

# Importing any of these fails, as in an environment with only torch, transformers and peft.
BARE = """
import sys
sys.modules.update(dict.fromkeys("pyarrow pandas qiskit snakemake pydantic scipy sklearn".split()))
from ketsmith.bench.gpu import main
main()
"""


@pytest.mark.workflow
def test_the_gpu_benchmark_runs_at_a_tiny_shape_in_a_bare_environment(tmp_path):
    command = [sys.executable, "-c", BARE, "--tiny", "--output", tmp_path / "bench.csv"]
    subprocess.run(command, check=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    rows = pd.read_csv(tmp_path / "bench.csv")
    compared = [f"gpu-{k}-{n}q" for k in ("sample", "train", "evaluate") for n in (2, 3, 4)]
    alone = [f"gpu-{k}-{r}-4q" for k in ("sample", "train") for r in ("oracle", "fidelity")]
    assert sorted(rows["case"]) == sorted([*compared, *alone, "gpu-load", "gpu-checkpoint"])
    assert (rows["seconds"] > 0).all()
    rows = rows[~rows["case"].isin(alone)]
    assert set(rows["shape"]) == {"tiny"}
    assert (rows["speedup"] * rows["seconds"]).tolist() == pytest.approx(
        rows["baseline_seconds"].tolist()
    )


@pytest.mark.slow
def test_the_gpu_benchmark_keeps_to_one_card_of_two(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "LLAMA_3_8B", gpu.TINY)
    monkeypatch.setattr(gpu, "WORK", {2: (2, 36, 31)})
    monkeypatch.setattr(gpu, "SHORTEST_ANSWER", 2)
    monkeypatch.setattr(gpu, "TARGETS", 1)
    monkeypatch.setattr(gpu, "SAMPLES", 2)
    monkeypatch.setattr(gpu, "REFRESH_EVERY", 2)
    monkeypatch.setattr(gpu, "OWN_QUBITS", 2)
    with pretend_cuda(cards=2):
        rows = {row["case"]: row for row in gpu.benchmark(tiny=False, scratch=tmp_path)}
    assert [row["device"] for row in rows.values()] == [CARD_NAME] * 9
    assert rows["gpu-train-2q"]["share_of_peak"] > 0
    assert "fused LoRA" in rows["gpu-train-2q"]["kernels"]
    assert "CUDA graphs" in rows["gpu-sample-fidelity-2q"]["kernels"]
    assert not list(tmp_path.iterdir())
