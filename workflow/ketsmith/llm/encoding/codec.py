"""Questions and answers as token ids, the same way in training and in sampling."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from transformers import AddedToken, AutoTokenizer

from ketsmith.errors import KetsmithError
from ketsmith.llm.encoding.untrained_rows import is_untrained

_QUESTION, _ANSWER = "QUESTIONMARK", "ANSWERMARK"
TODAY = datetime(2024, 7, 26)  # for templates that write the date; Llama 3.1's own default
_DATE = re.compile(r"""strftime_now\(\s*(['"])([^'"]*)\1\s*\)""")


def _undated(template: str) -> str:
    """With a fixed day in place of the clock's, so that a prompt is always the same."""
    fixed = _DATE.sub(
        lambda call: json.dumps(TODAY.strftime(call[2]), ensure_ascii=False), template
    )
    if "strftime_now(" in fixed:
        raise KetsmithError("the chat template computes a date; give a folder with a fixed one.")
    return fixed


class Codec:
    """A training sample is its prompt's ids, its answer's ids and `end_id`, encoded apart."""

    def __init__(
        self, folder: Path, new_tokens: Sequence[str] = (), cut_head: bool = False
    ) -> None:
        self.folder, self.cut_head, self.is_dated = folder, cut_head, False
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self.first_new_id = len(self.tokenizer)
        self.new_token_parts = self._encode(new_tokens)
        added = self.tokenizer.add_tokens([AddedToken(t, normalized=False) for t in new_tokens])
        if len(self.tokenizer) != self.first_new_id + len(new_tokens):
            raise KetsmithError(f"the tokenizer took only {added} of {len(new_tokens)} new tokens.")

        self.turn_end = self.tokenizer.eos_token_id
        self.frame = f"{_QUESTION}\n"
        if self.tokenizer.chat_template:
            by_the_clock = self._chat(_QUESTION)
            self.tokenizer.chat_template = _undated(self.tokenizer.get_chat_template())
            self.frame = self._chat(_QUESTION)
            self.is_dated = self.frame != by_the_clock
            closing = self._chat(_QUESTION, _ANSWER).rpartition(_ANSWER)[2]
            markers = self.tokenizer.added_tokens_decoder
            # Llama 3 ends a turn with <|eot_id|>, which need not be its EOS.
            ends = [i for i in self._encode([closing])[0] if str(markers.get(i, "")).strip()]
            self.turn_end = ends[0] if ends else self.turn_end
        if self.turn_end is None:
            raise KetsmithError("the tokenizer has no end token; choose a causal language model.")
        self.stop_ids = sorted({self.turn_end, self.tokenizer.eos_token_id} - {None})

    @cached_property
    def end_id(self) -> int:
        """The end of a turn, or EOS if the model could not learn to write that. A head that is cut
        down keeps no row to mistake it for."""
        for token in filter(lambda t: t is not None, [self.turn_end, self.tokenizer.eos_token_id]):
            if self.cut_head or not is_untrained(self.folder, token, self.first_new_id):
                return token
        (marker,) = self.decode([[self.turn_end]])
        raise KetsmithError(
            f"the model in {self.folder} was never trained to write {marker!r}, so its replies "
            "would not stop; give a folder whose tokenizer has the model's own EOS."
        )

    @property
    def frame_parts(self) -> list[str]:
        """The text before a question, and that after it."""
        return self.frame.split(_QUESTION)

    def _chat(self, *turns: str) -> str:
        roles = ("user", "assistant")
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)],
            add_generation_prompt=len(turns) == 1,
            tokenize=False,
            date_string=f"{TODAY:%d %b %Y}",
        )

    def _encode(self, texts: Sequence[str], special: bool = False) -> list[list[int]]:
        return self.tokenizer(list(texts), add_special_tokens=special).input_ids if texts else []

    def prompts(self, questions: Sequence[str]) -> list[list[int]]:
        framed = [self.frame.replace(_QUESTION, question) for question in questions]
        return self._encode(framed, special=not self.tokenizer.chat_template)  # templates add BOS

    def answers(self, answers: Sequence[str]) -> list[list[int]]:
        return [[*ids, self.end_id] for ids in self._encode(answers)]

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        return self.tokenizer.backend_tokenizer.decode_batch(sequences, skip_special_tokens=False)

    def encode_checked(
        self, questions: Sequence[str], answers: Sequence[str], source: str
    ) -> tuple[list[list[int]], list[list[int]]]:
        """Prompts and answers, once it is certain that their text survives decoding."""
        prompt_ids, answer_ids = self.prompts(questions), self.answers(answers)
        decoded = self.decode([*prompt_ids, *(ids[:-1] for ids in answer_ids)])
        for text, back in zip([*questions, *answers], decoded, strict=True):
            if text.strip() not in back:
                raise KetsmithError(
                    f"the tokenizer of {source} garbles samples: {text[-40:]!r} comes back as "
                    f"{back[-40:]!r}; install another release of transformers, or give a folder "
                    "with a mended tokenizer as the model's source."
                )
        return prompt_ids, answer_ids
