"""The quick tier's one study: a language model, from its pool to its report."""

import pandas as pd
import pytest

RUN = "thesis-tiny-random-2q-40-qasm-r2-seed0"


def test_a_tiny_study_goes_from_its_pool_to_its_report(unbroken, tmp_path):
    project = unbroken.copy(tmp_path)
    stored = project.stored()
    project.configure(report={"title": "A tiny study"})
    project.snakemake()
    assert project.stored() == stored
    assert project.stale() == set()

    losses = project.manifest(RUN)["training"]["train_loss"]
    assert len(losses) == 36
    assert losses[-1] < losses[0]
    scores = pd.read_parquet(project.results / f"scores/{RUN}.parquet")
    assert len(scores) == 25 * 2 * 2
    (row,) = pd.read_csv(project.results / "tables/all-runs.csv").itertuples()
    best = scores.groupby(["target_id", "repeat"])["fidelity"].max().mean()
    assert (row.run, row.max_fidelity) == (RUN, pytest.approx(best, abs=1e-5))

    page = (project.results / "report.html").read_text()
    assert "<h1>A tiny study</h1>" in page
    assert page.count('src="data:image/png') == len(list(project.results.glob("figures/*.png"))) > 0
