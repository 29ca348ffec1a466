import doctest
import re

import pytest
import yaml
from support.project import REPOSITORY

from ketsmith.study.load import load_study
from ketsmith.study.report_plan import plan_study

PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
PAGES += [REPOSITORY / "config/README.md", REPOSITORY / "results/README.md"]


@pytest.mark.parametrize("page", ["prepare.md", "applications.md"])
def test_the_examples_give_what_they_show(page):
    result = doctest.testfile(
        str(REPOSITORY / "docs" / page), module_relative=False, encoding="utf-8"
    )
    assert result.attempted > 5
    assert result.failed == 0


def test_the_example_of_an_experiment_can_be_planned():
    example = re.search(
        r"```yaml\n(.*?)```", (REPOSITORY / "config/README.md").read_text(), re.DOTALL
    )
    plan = plan_study(load_study(yaml.safe_load(example[1]), REPOSITORY / "config"))
    assert {"policy/stepwise-random-5q-seed0", "fetch/smollm", "pool/native-2q"} <= plan.jobs.keys()


def test_every_link_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert len(links) > 10
    assert [link for page, link in links if not (page.parent / link).exists()] == []
