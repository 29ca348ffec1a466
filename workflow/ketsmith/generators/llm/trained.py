"""A fine-tuned model, as its manifest describes it."""

from dataclasses import dataclass
from pathlib import Path

from ketsmith.files import read_json
from ketsmith.generators.llm.encoding.manifest import Encoding


@dataclass(frozen=True)
class Trained:
    manifest: Path
    encoding: Encoding
    precision: str
    weights_digest: str

    @classmethod
    def read(cls, manifest: Path) -> "Trained":
        content = read_json(manifest)
        return cls(
            manifest,
            Encoding.of(content["encoding"]),
            content["settings"]["precision"],
            content["training"]["best_weights_digest"],
        )
