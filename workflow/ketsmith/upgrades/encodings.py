"""Datasets that an earlier release encoded.

Three kinds of base model are now encoded otherwise. Any other encoding would come out the same,
so it stays current, and with it the models and samples that were made from it.
"""

from functools import cache
from pathlib import Path

from snakemake.logging import logger

from ketsmith.errors import KetsmithError
from ketsmith.files import Json, read_json
from ketsmith.jobs.code_hash import released_version
from ketsmith.jobs.job import Job
from ketsmith.jobs.receipts import Receipt, Upgraded
from ketsmith.llm.base.folder import base_folder
from ketsmith.llm.encoding.manifest import Encoding

EARLIER_VERSION = "1619da50722d745143cd"


@cache
def _differs_now(folder: Path, cut_head: bool, new_tokens: bool) -> bool:
    from ketsmith.llm.encoding.codec import Codec
    from ketsmith.llm.encoding.embedding_scale import scale_in_config

    codec = Codec(folder, cut_head=cut_head)
    try:
        other_end = codec.end_id != codec.turn_end
    except KetsmithError:
        return True
    return codec.is_dated or other_end or (new_tokens and scale_in_config(folder) != 1)


@cache
def _warn_once(source: str) -> None:
    logger.warning(
        f"{source} is not here, so its results cannot be checked for the faults of base models "
        "that the changelog lists. They count as current until it is fetched again."
    )


def upgrade_encoding(job: Job, receipt: Receipt) -> Receipt:
    if receipt.code != EARLIER_VERSION:
        return receipt
    version = str(released_version(job.code_names))
    current: Json = vars(receipt) | {
        "code": version,
        "started": {version: max(receipt.started.values())},
    }
    try:
        encoding = Encoding.of(read_json(Path(job.outputs["manifest"])))
    except (FileNotFoundError, KetsmithError):
        return Receipt(**current)  # its job runs only if something needs the lost output
    try:
        folder = base_folder(encoding.base)
    except KetsmithError:  # as for a co-author, who must not be made to train
        _warn_once(encoding.base.source)
        return Receipt(**current)
    differs = _differs_now(folder, encoding.cut_head, bool(encoding.new_tokens))
    return receipt if differs else Upgraded(**current)
