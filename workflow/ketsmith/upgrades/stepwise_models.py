"""Stepwise models of format version 1.

Such a model was kept from just the targets that its study had then, and is stored under their hash.
Those states are put beside it, so that it is still found, resumes as it began, and has any other
target checked. They serve for as long as its settings and its pool's stay as they were, and in any
study that asks for the same model.
"""

import os
import shutil
from contextlib import suppress
from itertools import chain, combinations
from pathlib import Path
from typing import Any

from ketsmith.errors import Damaged
from ketsmith.files import atomic, digest, file_digest, read_json, write_json
from ketsmith.generators.stepwise.settings import stored_form
from ketsmith.jobs.code_hash import code_versions
from ketsmith.jobs.store import RECORD_FILE, Store, record_finished
from ketsmith.study.catalog import Catalog
from ketsmith.study.schema import Cell


def _file(results: Path, model: str, curriculum: Any, pool: Any) -> Path:
    return results / "runs" / model / f"kept-out-{digest([curriculum, pool])}.parquet"


def _file_for(study: Catalog, model: str) -> Path:
    cell = study.learned[model]
    curriculum, circuits = study.curriculum(cell), study.config.circuits[cell.circuits]
    pool = {"family": curriculum["family"], "size": circuits.pool, "unique": circuits.unique}
    pool["seed"] = study.config.seed
    return _file(study.results, model, stored_form(curriculum), stored_form(pool))


def kept_out_file(study: Catalog, model: str) -> list[str]:
    """The model's own states, if it has any."""
    path = _file_for(study, model)
    return [str(path)] if path.exists() else []


def _migrate(receipt: Path, results: Path, checkpoints: Path) -> None:
    import pyarrow as pa

    from ketsmith.data.target_file import exact_states
    from ketsmith.generators.stepwise.train import states_digest
    from ketsmith.parquet import state_columns, write_table

    old, model = read_json(receipt), receipt.stem
    name = model.removeprefix("stepwise-").rpartition("-seed")[0]  # <circuits>-<qubits>q
    pool, manifest = results / f"pools/{name}.parquet", results / f"runs/{model}/manifest.json"
    pool_settings = read_json(results / f"receipts/pool/{name}.json")["settings"]
    files = [
        *results.glob(f"targets/{name}-validation.parquet"),
        *results.glob(f"targets/*-{name.rpartition('-')[2]}.parquet"),
    ]
    # Only a finished model's receipt lists its inputs, so each choice of target sets is tried.
    for chosen in chain.from_iterable(combinations(files, n + 1) for n in range(len(files))):
        states = exact_states(list(chosen))
        identity = {key: old[key] for key in ("settings", "code")}
        identity["targets_kept_out"] = states_digest(states)
        if manifest.exists():
            found = read_json(manifest)["targets_kept_out"] == identity["targets_kept_out"]
        else:
            found = (checkpoints / "models" / digest(identity)).exists()
        if found:
            kept_out = _file(results, model, old["settings"], pool_settings)
            write_table(kept_out, pa.table(state_columns(states, "exact")))
            inputs = {str(path): {"digest": file_digest(path)} for path in (pool, kept_out)}
            write_json(results / "receipts/stepwise" / receipt.name, old | {"inputs": inputs})
            break


def _is_stored(kept_out: Path, study: Catalog, cell: Cell, checkpoints: Path) -> bool:
    from ketsmith.data.target_file import exact_states
    from ketsmith.generators.stepwise.train import states_digest

    parts = (study.parts(cell)[name] for name in ("goal", "named"))
    names = ["ketsmith.generators.stepwise.train", *(code.name for code in parts if code)]
    store = Store(checkpoints, code_versions(names))
    identity = {"settings": stored_form(study.curriculum(cell))}
    identity |= {"targets_kept_out": states_digest(exact_states([kept_out]))}
    return (store.model_folder(identity) / RECORD_FILE).exists()


def migrate_stepwise_models(study: Catalog) -> None:
    results, checkpoints = study.results, Path(study.config.compute.checkpoints).expanduser()
    for receipt in results.parent.glob("*/receipts/policy/*.json"):
        owner = receipt.parents[2]
        # Another study's unfinished model may lie in another checkpoint folder.
        if owner == results or (owner / "runs" / receipt.stem / "manifest.json").exists():
            with suppress(FileNotFoundError, Damaged):  # then the model counts as stale
                _migrate(receipt, owner, checkpoints)
            receipt.unlink(missing_ok=True)
    for model, cell in study.models_of("stepwise").items():
        own = _file_for(study, model)
        if own.exists() or (results / f"receipts/stepwise/{model}.json").exists():
            continue
        others = sorted(results.parent.glob(f"*/runs/*/{own.name}"))
        if found := next((o for o in others if _is_stored(o, study, cell, checkpoints)), None):
            with atomic(own) as scratch:
                shutil.copyfile(found, scratch)


def record_stepwise_digests(checkpoints: Path) -> None:
    """Earlier releases recorded none for these weights, so they are taken as they stand."""
    for weights in checkpoints.glob("models/*/policy.safetensors"):
        with suppress(FileNotFoundError, Damaged):
            if "files" not in (training := read_json(record := weights.with_name(RECORD_FILE))):
                finished = record.stat().st_mtime_ns  # by which a forced job knows an old model
                record_finished(weights.parent, training)
                os.utime(record, ns=(finished, finished))
