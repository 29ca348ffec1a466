"""Stage: a dataset as the token ids of one base model, on a CPU and ahead of any GPU job."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter
from transformers import AutoConfig

from ketsmith.data.random_circuits import Family
from ketsmith.errors import KetsmithError
from ketsmith.files import Json, write_json
from ketsmith.llm.base.folder import Fetched, base_folder
from ketsmith.llm.encoding.codec import Codec
from ketsmith.llm.encoding.embedding_scale import scale_in_config
from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.parts import Parts, Vocabulary, gate_lines
from ketsmith.llm.settings import Wording
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.progress import Progress

RECORDS_PER_BATCH = 2000
# A model may write a tenth more than the dataset's longest answer before it is cut off.
ANSWER_HEADROOM = 1.1


def _vocabulary(
    wording: Wording, parts: Parts, train: pa.Table, qubits: int, teacher: Json | None
) -> Vocabulary:
    if not parts.vocabulary:
        return Vocabulary({})
    told = dict(teacher or {})
    if teacher:
        told["family"] = TypeAdapter(Family).validate_python(teacher["family"])
    own = parts.vocabulary(train, qubits, wording.language, **told)
    return own._replace(tokens=own.tokens | (parts.prompt.words(qubits) if parts.prompt else {}))


def encode(
    wording: Wording,
    parts: Parts,
    base: Fetched,
    train: pa.Table,
    validation: pa.Table,
    teacher: Json | None = None,
) -> tuple[pa.Table, Encoding]:
    """`teacher` holds the family and the settings that the recipe's vocabulary asks for."""
    records, language = pa.concat_tables([train, validation]), wording.language
    qubits = parts.goal.qubits(states_of(train.slice(0, 1)))
    coded, taught = _vocabulary(wording, parts, train, qubits, teacher)
    new_tokens = gate_lines(train, qubits, language) if wording.tokens == "gates" else list(coded)
    codec = Codec(base_folder(base), new_tokens, wording.cut_head)

    progress = Progress(len(records), "records")
    batches, answer_ids = [], set(codec.stop_ids)
    for start in range(0, len(records), RECORDS_PER_BATCH):
        batch = records.slice(start, RECORDS_PER_BATCH)
        asked = zip(states_of(batch), batch["allowed_gates"].to_pylist(), strict=True)
        written = (parts.answer(wording, code) for code in batch[language].to_pylist())
        prompts, answers = codec.encode_checked(
            [parts.question(wording, state, allowed) for state, allowed in asked],
            taught(states_of(batch)) if taught else list(written),
            base.source,
        )
        answer_ids.update(*answers)
        ids = [prompt + reply for prompt, reply in zip(prompts, answers, strict=True)]
        columns = {
            "input_ids": pa.array(ids, pa.list_(pa.int32())),
            "prompt_length": [len(prompt) for prompt in prompts],
            "role": batch["role"],
            **({name: batch[name] for name in ("state_re", "state_im")} if taught else {}),
        }
        batches.append(pa.table(columns))
        progress.advance(len(batch))
    encoded = pa.concat_tables(batches)

    lengths = pc.list_value_length(encoded["input_ids"]).to_numpy()
    prompt_lengths = encoded["prompt_length"].to_numpy()
    answer_limit = math.ceil(ANSWER_HEADROOM * (lengths - prompt_lengths).max())
    config = AutoConfig.from_pretrained(base_folder(base)).get_text_config()
    context = getattr(config, "max_position_embeddings", 0)
    if 0 < context < prompt_lengths.max() + answer_limit:
        raise KetsmithError(
            f"a prompt and its answer take up to {prompt_lengths.max() + answer_limit} tokens, and "
            f"{base.source} holds {context}; choose fewer qubits or a longer context."
        )
    used_ids = pc.list_flatten(encoded["input_ids"]).unique().to_pylist()
    if rowless := [token for token in used_ids if config.vocab_size <= token < codec.first_new_id]:
        (text,) = codec.decode([rowless[:1]])
        raise KetsmithError(
            f"the tokenizer of {base.source} writes {text!r}, for which the model has no "
            "embedding; give a folder whose tokenizer and weights belong together."
        )
    used_old_ids = sorted(token for token in answer_ids if token < codec.first_new_id)
    head_ids = [codec.end_id] if taught else used_old_ids
    return encoded, Encoding(
        **asdict(wording),
        base=base,
        task=parts.goal.name,
        qubits=qubits,
        gate_pool=sorted(pc.list_flatten(train["allowed_gates"]).unique().to_pylist()) or None,
        new_tokens=new_tokens,
        new_token_parts=codec.new_token_parts if not taught else [],
        new_token_codes=list(coded.values()),
        embedding_scale=scale_in_config(base_folder(base)) if new_tokens else 1,
        head_ids=head_ids if wording.cut_head else None,
        first_new_id=codec.first_new_id,
        answer_limit=answer_limit,
        length_counts=np.bincount(lengths).tolist(),
    )


def run(
    wording: Wording,
    base: Path,
    train: Path,
    validation: Path,
    tokens: Path,
    manifest: Path,
    teacher: Json | None = None,
    **parts: Any,
) -> None:
    columns = ["state_re", "state_im", wording.language, "allowed_gates", "role"]
    trained_on, held_out = (read_table(split, columns) for split in (train, validation))
    encoded, encoding = encode(
        wording, Parts(**parts), Fetched.read(base), trained_on, held_out, teacher
    )
    write_table(tokens, encoded)
    write_json(manifest, asdict(encoding))
