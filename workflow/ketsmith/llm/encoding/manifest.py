"""What training and sampling must know of an encoded dataset."""

from dataclasses import dataclass, field, replace

from ketsmith.files import Json
from ketsmith.llm.base.folder import Fetched
from ketsmith.llm.settings import Wording

# A new token's family, such as the gate and its qubit, and then its numbers, such as the angle.
Meaning = tuple[str, *tuple[float, ...]]


@dataclass(frozen=True, kw_only=True)
class Encoding(Wording):
    """The content of tokens/<name>.json, which a trained model's manifest repeats."""

    base: Fetched
    answer_limit: int  # the tokens after which a sample is cut off
    length_counts: list[int]  # how many samples have each length
    task: str = "state"  # the only one that manifests without this had
    qubits: int = 0
    gate_pool: list[str] | None = None  # the gates that prompts may name
    new_tokens: list[str] = field(default_factory=list)
    new_token_parts: list[list[int]] = field(default_factory=list)  # the old tokens of each
    new_token_codes: list[Meaning] = field(default_factory=list)
    embedding_scale: float = 1  # by which the new tokens' rows are multiplied, as the old ones are
    head_ids: list[int] | None = None  # the old tokens that a cut-down head keeps
    first_new_id: int = 0
    base_rows: int | None = None  # of the base model, if an export has given it room for more
    preamble: str = ""  # worked examples that stand before every question
    next_question: str | None = None  # where the reply ends, of a model that would write on

    @classmethod
    def of(cls, content: Json) -> "Encoding":
        return replace(cls(**content), base=Fetched(**content["base"]))

    @property
    def longest(self) -> int:
        return len(self.length_counts) - 1
