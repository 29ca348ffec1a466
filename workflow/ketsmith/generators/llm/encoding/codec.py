"""Questions and answers as token ids, the same way in training and in sampling."""

from collections.abc import Sequence
from pathlib import Path

from transformers import AddedToken, AutoTokenizer

from ketsmith.errors import KetsmithError

_QUESTION, _ANSWER = "QUESTIONMARK", "ANSWERMARK"


class Codec:
    """A training sample is its prompt's ids, its answer's ids and `end_id`, encoded apart."""

    def __init__(self, folder: Path, new_tokens: Sequence[str] = ()) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self.first_new_id = len(self.tokenizer)
        self.new_token_parts = self._encode(new_tokens)
        added = self.tokenizer.add_tokens([AddedToken(t, normalized=False) for t in new_tokens])
        if len(self.tokenizer) != self.first_new_id + len(new_tokens):
            raise KetsmithError(f"the tokenizer took only {added} of {len(new_tokens)} new tokens.")

        self.end_id = self.tokenizer.eos_token_id
        self.frame = f"{_QUESTION}\n"
        if self.tokenizer.chat_template:
            self.frame = self._chat(_QUESTION)
            closing = self._chat(_QUESTION, _ANSWER).rpartition(_ANSWER)[2]
            markers = self.tokenizer.added_tokens_decoder
            # Llama 3 ends a turn with <|eot_id|>, which need not be its EOS.
            ends = [i for i in self._encode([closing])[0] if str(markers.get(i, "")).strip()]
            self.end_id = ends[0] if ends else self.end_id
        if self.end_id is None:
            raise KetsmithError("the tokenizer has no end token; choose a causal language model.")
        self.stop_ids = sorted({self.end_id, self.tokenizer.eos_token_id} - {None})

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
            date_string="26 Jul 2024",  # some templates would write today's date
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
