"""Versioned files that appear whole or not at all."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ketsmith.errors import Damaged, KetsmithError

FORMAT_VERSION = 1
Json = dict[str, Any]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())  # network file systems report a full disk only here
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Json, version: int = FORMAT_VERSION) -> None:
    write_text(path, json.dumps({"format_version": version, **content}, indent=1) + "\n")


def read_versioned_json(path: Path, newest: int) -> tuple[int, Json]:
    try:
        content = json.loads(path.read_bytes())
        version = int(content.pop("format_version"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(path) from None
    require_known_format(path, version, newest)
    return version, content


def read_json(path: Path) -> Json:
    return read_versioned_json(path, FORMAT_VERSION)[1]


def require_known_format(path: Path, version: int, newest: int = FORMAT_VERSION) -> None:
    if version > newest:
        raise KetsmithError(f"{path} has format version {version}; upgrade ketsmith to read it.")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def digest(content: Any) -> str:
    """A hash of JSON-like content that ignores the order of keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]
