"""Slurm's reasons, as its job_state_reason.c spells them, and what a job asks of a cluster."""

import pytest

from ketsmith.jobs.slurm_reasons import BOTCHED, HOPELESS, NEEDS_A_PERSON
from ketsmith.study.resources import Resources
from ketsmith.study.schema import Compute, Site

REASONS = {
    HOPELESS: "PartitionConfig MaxMemPerLimit AccountNotAllowed InvalidAccount InvalidQOS "
    "QOSNotAllowed QOSMinGRES QOSMinCpuNotSatisfied QOSMaxWallDurationPerJobLimit "
    "AssocMaxGRESMinutesPerJob QOSMaxMemoryPerNode ReservationDeleted BadConstraints",
    BOTCHED: "JobHoldMaxRequeue launch_failed_requeued_held",
    NEEDS_A_PERSON: "JobHeldAdmin JobHeldUser AssocGrpCPUMinutesLimit QOSGrpBillingMinutes "
    "AssocGrpWallLimit",
    None: "None Priority Resources BeginTime Cleaning ReqNodeNotAvail PartitionDown Reservation "
    "QOSMaxGRESPerUser QOSMaxJobsPerUserLimit AssocMaxJobsLimit MaxGRESPerAccount AssocGrpGRES "
    "AssocGrpCPURunMinutesLimit QOSGrpGRESRunMinutes",
}


@pytest.mark.parametrize(
    ("kind", "reason"),
    [(k, r) for k in REASONS for r in REASONS[k].split()],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_reason_is_of_one_kind(kind, reason):
    found = [each for each in filter(None, REASONS) if each.fullmatch(reason)]
    assert found == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("limit", "expected"), [(None, (4000, 64000)), (2.5, (2500, 2500)), (48, (4000, 48000))]
)
def test_no_job_asks_for_more_memory_than_the_site_allows(limit, expected):
    site = Resources(Compute(), Site(memory_limit_gb=limit), None)
    two_cards = site.gpu(32000, 1, lambda wildcards: 2)["mem_mb"](None)
    assert (site.cpu(4000, 1)["mem_mb"], two_cards) == expected
