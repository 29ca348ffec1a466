"""Receipts of a stage whose mathematics changed for only some jobs. The others stay current."""

from ketsmith.files import Json
from ketsmith.jobs.code_hash import released_version
from ketsmith.jobs.job import Job
from ketsmith.jobs.receipts import Receipt, Upgraded
from ketsmith.upgrades.encodings import comes_out_the_same

EARLIER_ENCODING = "1619da50722d745143cd"
# Pools and random circuits drew each subset of the gates equally often.
EARLIER_SUBSETS = ("314b4a35c3270631f97d", "f39dd562357a385f6df2", "0f14dc4a35c971f920e1")


def upgrade_receipt(job: Job, receipt: Receipt) -> Receipt:
    if receipt.code == EARLIER_ENCODING:
        same = comes_out_the_same(job)
    elif receipt.code in EARLIER_SUBSETS:
        same = not job.settings["family"]["gate_subsets"]
    else:
        return receipt
    if same is False or not (version := released_version(job.code_names)):
        return receipt
    current: Json = vars(receipt) | {
        "code": version,
        "started": {version: max(receipt.started.values())},
    }
    # Where it cannot be told, the job counts as current, and the next run asks again.
    return Upgraded(**current) if same else Receipt(**current)
