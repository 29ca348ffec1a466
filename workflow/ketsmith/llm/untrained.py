"""Stage: all that it takes to ask a base model as it is, with worked examples in its prompt."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
from transformers import AutoConfig

from ketsmith.errors import KetsmithError
from ketsmith.files import write_json
from ketsmith.llm.base.folder import Fetched, base_folder
from ketsmith.llm.encoding.codec import Codec
from ketsmith.llm.encoding.manifest import Encoding
from ketsmith.llm.parts import Parts
from ketsmith.llm.settings import Wording
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.seeds import stream

CANDIDATES = 500  # the pool's first records, which every dataset of this size or more has
FEWEST_REPLY_TOKENS = 100
PROMPT_HEADROOM = 1.1  # a target's question may be longer than any of the candidates'


def run(
    wording: Wording,
    number: int,
    seed: int,
    precision: str,
    reply_tokens: int,
    base: Path,
    pool: Path,
    manifest: Path,
    examples: Path,
    **named: Any,
) -> None:
    """`seed` chooses the `number` examples, and more of them keep the first."""
    language, parts, fetched = wording.language, Parts(**named), Fetched.read(base)
    early = (pc.field("role") == "train") & (pc.field("record_id") < CANDIDATES)
    records = read_table(pool, where=early)
    if number > len(records):
        raise KetsmithError(f"{pool} has only {len(records)} training records; lower 'examples'.")
    records = records.take(stream(seed, "examples").permutation(len(records)))
    asked = zip(states_of(records), records["allowed_gates"].to_pylist(), strict=True)
    questions = [parts.question(wording, state, gates) for state, gates in asked]
    preamble = "".join(
        f"{text}\n{parts.answer(wording, code)}\n\n"
        for text, code in zip(questions[:number], records[language].to_pylist(), strict=False)
    )

    codec = Codec(base_folder(fetched))
    (longest,) = codec.prompts([preamble + max(questions, key=len)])
    config = AutoConfig.from_pretrained(base_folder(fetched)).get_text_config()
    taken = len(longest) + round((PROMPT_HEADROOM - 1) * len(codec.prompts(questions[:1])[0]))
    room = getattr(config, "max_position_embeddings", taken + reply_tokens) - taken
    if room < min(reply_tokens, FEWEST_REPLY_TOKENS):
        raise KetsmithError(
            f"a prompt with {number} examples takes {len(longest)} tokens, which leaves "
            f"{fetched.source} no room to answer; lower 'examples'."
        )
    encoding = Encoding(
        **asdict(wording),
        base=fetched,
        answer_limit=min(reply_tokens, room),
        length_counts=[0] * (taken + min(reply_tokens, room)),
        task=parts.goal.name,
        qubits=parts.goal.qubits(states_of(records)),
        gate_pool=sorted(pc.list_flatten(records["allowed_gates"]).unique().to_pylist()) or None,
        preamble=preamble,
    )
    if not codec.tokenizer.chat_template:  # it has no end of turn, and continues the pattern
        opening = questions[0].partition("[")[0]
        encoding = replace(encoding, next_question=f"\n{opening}")
    write_table(examples, records.slice(0, number))
    settings = {"precision": precision, "examples": number, "seed": seed}
    write_json(manifest, {"generator": "llm", "settings": settings, "encoding": asdict(encoding)})
