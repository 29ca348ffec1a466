"""Snakemake on a machine with cards and no Slurm. `make rehearse` runs a whole study on one."""

from support.workstation import Workstation


def test_jobs_take_turns_on_the_one_visible_card_and_more_cards_make_nothing_stale(tiny):
    tiny.configure(
        training={"epochs": 1, "batch_size": 18},
        experiments={"scaling": [{"seed": [0, 1]}]},
        compute={"device": "auto", "gpus": 2},
    )
    with Workstation(cards=3).adopt(tiny) as workstation:
        tiny.env["CUDA_VISIBLE_DEVICES"] = "2"
        output = tiny.snakemake("models", "--resources", "gpu=4")
        uses = workstation.uses()
        del tiny.env["CUDA_VISIBLE_DEVICES"]
        assert "Nothing to be done" in tiny.snakemake("models")
    assert [use.card for use in uses] == [list(workstation.kinds)[2]] * 2
    assert not workstation.clashes(uses)
    assert "waiting for" not in output  # Snakemake held the second job back
    assert output.count("has 1 of the 2 GPUs it asks for") == 2
    for use in uses:
        manifest = tiny.manifest(use.job.removeprefix("train/"))
        assert (manifest["training"]["processes"], manifest["settings"]["batch_size"]) == (1, 18)
