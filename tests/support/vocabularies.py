"""Folders with tokenizers like those of the thesis's models, made without the Hub."""

import base64
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import CodeLlamaTokenizer, TokenizersBackend
from transformers.convert_slow_tokenizer import TikTokenConverter

# Meta's own package. Its licence covers the vocabulary, so the tests fetch it and keep no copy.
LLAMA_MODELS = "llama-models==0.3.0"
LLAMA_3_MARKERS = {
    0: "<|begin_of_text|>",
    1: "<|end_of_text|>",
    6: "<|start_header_id|>",
    7: "<|end_header_id|>",
    9: "<|eot_id|>",
}
LLAMA_3_TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}"
    "<|start_header_id|>{{ turn.role }}<|end_header_id|>\n\n{{ turn.content | trim }}<|eot_id|>"
    "{% endfor %}{% if add_generation_prompt %}"
    "<|start_header_id|>assistant<|end_header_id|>\n\n{% endif %}"
)
CODE_LLAMA_TEMPLATE = (
    "{% for turn in messages %}{% if turn.role == 'user' %}"
    "{{ bos_token }}[INST] {{ turn.content | trim }} [/INST]"
    "{% else %} {{ turn.content | trim }} {{ eos_token }}{% endif %}{% endfor %}"
)


class _Llama3Converter(TikTokenConverter):
    """transformers' converter, whose default splitting is Llama 3's, without tiktoken."""

    @staticmethod
    def load_tiktoken_bpe(requirement):
        with tempfile.TemporaryDirectory() as folder:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--target", folder, requirement], check=True)
            lines = Path(folder, "llama_models/llama3/tokenizer.model").read_text().splitlines()
        return {base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}


@cache
def _llama_3():
    markers = [LLAMA_3_MARKERS.get(i, f"<|reserved_special_token_{i}|>") for i in range(256)]
    backend = _Llama3Converter(LLAMA_MODELS, extra_special_tokens=markers).converted()
    backend.post_processor = processors.TemplateProcessing(
        f"{markers[0]} $A", special_tokens=[(markers[0], backend.token_to_id(markers[0]))]
    )
    return TokenizersBackend(
        tokenizer_object=backend,
        bos_token=markers[0],
        eos_token=markers[1],
        chat_template=LLAMA_3_TEMPLATE,
    )


def write_llama_3_tokenizer(folder):
    """Llama 3's real vocabulary and chat format. Returns the rows of the model's embedding."""
    _llama_3().save_pretrained(folder)
    return len(_llama_3())


def write_code_llama_tokenizer(folder):
    """CodeLlama's class and chat format on a small vocabulary. Returns the rows of the model's
    embedding, which has none for the <FILL_ME> that the class adds."""
    learnt = Tokenizer(models.BPE())
    learnt.pre_tokenizer = pre_tokenizers.Metaspace()
    text = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; h q[0]; cx q[0],q[1]; rz(pi/4) q[1];'
    first = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    learnt.train_from_iterator(
        [text], trainers.BpeTrainer(special_tokens=first, show_progress=False)
    )
    vocabulary = learnt.get_vocab()
    for marker in ("▁<PRE>", "▁<SUF>", "▁<MID>", "▁<EOT>"):
        vocabulary[marker] = len(vocabulary)
    merges = [tuple(pair) for pair in json.loads(learnt.to_str())["model"]["merges"]]
    tokenizer = CodeLlamaTokenizer(vocabulary, merges, chat_template=CODE_LLAMA_TEMPLATE)
    tokenizer.save_pretrained(folder)
    return len(vocabulary)
