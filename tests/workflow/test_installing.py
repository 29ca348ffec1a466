"""Installed outside the checkout, `ketsmith init` gives a folder in which Snakemake runs."""

import shutil
import subprocess
import sys

import pytest
from support.project import REPOSITORY, Project

pytestmark = pytest.mark.slow

# What `snakedeploy deploy-workflow` writes, but for the address of the remote Snakefile.
DEPLOYED = """\
configfile: "config/config.yaml"

module ketsmith:
    snakefile: "remote/workflow/Snakefile"
    config: config

use rule * from ketsmith
"""


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_workflow(origin, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    Project.create(source)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    pip = (sys.executable, "-m", "pip")
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for command in ("init",), ("add", "."), ("commit", "-m", "Test"):
            run("git", *identity, *command, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", "--no-deps", "--target", site, package)
    shutil.rmtree(source)

    project = Project(tmp_path / "my project", "smoke")
    project.folder.mkdir()
    project.env["PYTHONPATH"] = str(site)
    project.call("ketsmith", "init", ".")
    assert not list(project.folder.rglob("*.py"))
    assert "nothing was written" in project.call("ketsmith", "init", ".", succeed=False)
    output = project.snakemake("results/smoke/tables/3.7-gate-sets.md", "--verbose")
    assert str(site / "ketsmith/bundle") in project.call(
        "python", "-c", "from ketsmith.commands.init import RULES; print(RULES)"
    )
    assert "0.124" in (project.results / "tables/3.7-gate-sets.md").read_text(), output
    assert "results/thesis/report.html" in project.call(
        "snakemake", "-n", "--profile", "profiles/slurm"
    )


def test_init_completes_a_folder_that_snakedeploy_filled(tmp_path):
    project = Project(tmp_path, "laptop")
    project.env["PYTHONPATH"] = str(REPOSITORY / "workflow")
    shutil.copytree(REPOSITORY / "config", tmp_path / "config")
    project.configure(seed=7)
    (tmp_path / "workflow").mkdir()
    (tmp_path / "workflow/Snakefile").write_text("rule of_another_workflow:")
    assert "nothing was written" in project.call("ketsmith", "init", ".", succeed=False)

    (tmp_path / "workflow/Snakefile").write_text(DEPLOYED)
    project.call("ketsmith", "init", ".")
    assert "seed: 7" in (tmp_path / "config/laptop.yaml").read_text()
    assert (tmp_path / "profiles/slurm/site.yaml").exists()
    assert "results/laptop/report.html" in project.call("snakemake", "-n", "--cores", "all")
    assert "nothing was written" in project.call("ketsmith", "init", ".", succeed=False)
