import re
import shutil
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from peft import PeftModel
from safetensors.torch import load_file
from support.models import PYTHIA, fetched
from transformers import AutoModelForCausalLM

from ketsmith.report.notebook import read_results
from ketsmith.report.thesis import fidelity_tables

MODEL = "thesis-pythia-14m-random-2q-40-qasm-r4-seed0"


def numbers(folder, suffix):
    return sorted(path.name[:3] for path in folder.glob(f"[0-9]*.{suffix}") if path.stat().st_size)


def test_it_writes_all_eleven_figures_and_seven_tables(finished_smoke):
    results = finished_smoke.results
    figures = [f"2.{n}" for n in range(1, 8)] + [f"3.{n}" for n in range(1, 5)]
    for suffix in ("png", "pdf"):
        assert numbers(results / "figures", suffix) == figures
    for suffix in ("csv", "md", "tex"):
        assert numbers(results / "tables", suffix) == [f"3.{n}" for n in range(1, 8)]
    page = (results / "report.html").read_text()
    assert page.count('src="data:image/png') == len(list(results.glob("figures/*.png")))
    assert "<summary>The worst: target " in page
    for kind in ("figure", "table"):
        order = re.findall(rf'<section id="{kind}-(\d\.\d)', page)
        assert order == sorted(order) != []
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "EleutherAI/pythia-14m is not clearly above chance" in page
    opening = page[page.index("<body>") : page.index("<img")]
    assert "Llama-3-8B was not run" in opening
    assert len(re.sub("<[^>]*>", " ", opening).split()) <= 300
    # Its model is not Llama, and its circuits are shorter than the thesis's.
    assert set(pd.read_csv(results / "tables/claims.csv")["verdict"]) == {"not run"}


def test_a_table_cell_is_the_mean_of_the_best_scores(finished_smoke):
    results = finished_smoke.results
    run = "baseline-random-on-random-2q-qasm"
    scores = pd.read_parquet(results / f"scores/{run}.parquet").query("target_set == 'validation'")
    best = scores.groupby(["target_id", "repeat"])["fidelity"].max().mean()
    table = pd.read_csv(results / "tables/3.4-against-random.csv")
    (row,) = table[table["run"] == run].itertuples()
    assert row.max_fidelity == pytest.approx(best, abs=1e-5)
    assert "published_max_fidelity" not in table  # these circuits are shorter than the thesis's
    summary = pd.read_csv(results / "summary.csv").query("target_set == 'validation'")
    assert summary[summary["run"] == run]["max_fidelity"].item() == pytest.approx(best, abs=1e-5)
    assert not summary.duplicated(["run", "target_set", "targets", "samples"]).any()


def test_unitaries_are_scored_beside_the_shortest_circuits(finished_smoke):
    table = pd.read_csv(finished_smoke.results / "tables/exact-unitaries.csv")
    rows = table.set_index("generator")
    assert set(rows.index) == {"llm", "stepwise", "exhaustive"}
    assert (rows["exact"]["exhaustive"], rows["extra_gates"]["exhaustive"]) == (1, 0)
    assert not (rows["extra_gates"] < 0).any()
    generators = pd.read_csv(finished_smoke.results / "tables/generators.csv")
    assert not generators["run"].str.contains("unitaries").any()


def test_a_published_number_stands_beside_the_like_run_alone(finished_smoke):
    wanted = ("baseline-random-on-random-2q-qasm", "validation")
    run = next(r for r in read_results(finished_smoke.results) if (r.run, r.target_set) == wanted)
    like = replace(run, drawn_like="thesis", samples=50)
    table = pd.DataFrame(
        fidelity_tables.tabulate_against_random([like, replace(like, samples=3)]).data
    )
    measured = table.query("status == 'measured'").set_index("samples")["published_max_fidelity"]
    assert (measured[50], pd.isna(measured[3])) == (0.76, True)
    missing = table[(table["language"] == "python") & (table["setting"] == "model")]
    assert missing["status"].tolist() == ["not run"]
    assert missing["max_fidelity"].isna().all()


def test_a_model_records_its_provenance_and_opens_with_peft(finished_smoke):
    manifest = finished_smoke.manifest(MODEL)
    assert manifest["base_revision"] == fetched(PYTHIA).name
    losses = dict(manifest["training"]["validation_loss"])
    assert manifest["training"]["best_step"] == min(losses, key=losses.get)
    folder = finished_smoke.results / "runs" / MODEL / manifest["weights"]
    model = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(fetched(PYTHIA)), folder)
    trained = [name for name, w in model.named_parameters() if "lora_B" in name and w.any()]
    assert len(trained) == 6 * 4  # every linear layer of every block, and not the head


def test_new_tokens_are_saved_with_their_model(finished_smoke):
    run = MODEL.replace("-r4", "-gates-as-tokens-r4")
    manifest = finished_smoke.manifest(run)
    rows = load_file(
        finished_smoke.results / "runs" / run / manifest["weights"] / "new_tokens.safetensors"
    )
    assert len(rows["input"]) == len(rows["head"]) == len(manifest["encoding"]["new_tokens"]) > 10


def test_a_coauthor_redraws_everything_from_config_and_results(smoke, tmp_path_factory):
    for name in (
        ".snakemake",
        "results/checkpoints",
        "results/smoke/figures",
        "results/smoke/tables",
    ):
        shutil.rmtree(smoke.folder / name)
    for path in sorted(smoke.results.rglob("*"), reverse=True):
        path.touch()
    smoke.env |= {"HF_HOME": str(tmp_path_factory.mktemp("empty")), "HF_HUB_OFFLINE": "1"}
    assert {job.partition("/")[0] for job in smoke.stale()} == {"figure", "table", "report"}
    smoke.snakemake()
    assert len(numbers(smoke.results / "figures", "png")) == 11


def test_a_partial_report_leaves_out_what_is_stale(smoke):
    smoke.configure(sampling={"top_p": 0.5})
    page = smoke.folder / smoke.ketsmith("report").splitlines()[-1]
    assert "This report is partial" in page.read_text()
    runs = set(pd.read_csv(page.with_name("summary.csv"))["run"])
    assert f"{MODEL}-greedy" in runs
    assert MODEL not in runs


def test_snakemakes_own_report_has_the_captions(smoke):
    smoke.snakemake("--report", "report.zip")
    with zipfile.ZipFile(smoke.folder / "report.zip") as archive:
        assert (
            "Attention weights of the fine-tuned model"
            in archive.read("report/report.html").decode()
        )
