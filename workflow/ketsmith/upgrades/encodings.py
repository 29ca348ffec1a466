"""Datasets that an earlier release encoded.

Three kinds of base model are now encoded otherwise. Any other encoding would come out the same,
so it stays current, and with it the models and samples that were made from it.
"""

from functools import cache
from pathlib import Path

from snakemake.logging import logger

from ketsmith.errors import KetsmithError
from ketsmith.files import read_json
from ketsmith.jobs.job import Job
from ketsmith.llm.base.folder import base_folder
from ketsmith.llm.encoding.manifest import Encoding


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


def comes_out_the_same(job: Job) -> bool | None:
    """None if that cannot be told."""
    try:
        encoding = Encoding.of(read_json(Path(job.outputs["manifest"])))
    except (FileNotFoundError, KetsmithError):
        return None  # its job runs only if something needs the lost output
    try:
        folder = base_folder(encoding.base)
    except KetsmithError:  # as for a co-author, who must not be made to train
        _warn_once(encoding.base.source)
        return None
    return not _differs_now(folder, encoding.cut_head, bool(encoding.new_tokens))
