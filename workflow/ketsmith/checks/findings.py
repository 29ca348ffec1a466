"""What a check job found. It is saved step by step, so that a job that dies still says where."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.files import read_json, write_json
from ketsmith.jobs.interruption import Interrupted
from ketsmith.jobs.machine import is_leader


@dataclass(frozen=True)
class Finding:
    passed: bool
    detail: str  # what was measured, or what went wrong and what to do about it


def read_findings(folder: Path) -> dict[str, Finding]:
    path = folder / "findings.json"
    content = read_json(path)["findings"] if path.exists() else {}
    return {name: Finding(**finding) for name, finding in content.items()}


class Findings:
    """Of several processes, only the leader writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.found = read_findings(folder)

    def note(self, name: str, passed: bool, detail: str) -> None:
        self.found[name] = Finding(bool(passed), detail)  # NumPy's booleans are no JSON
        if is_leader():
            content = {name: asdict(finding) for name, finding in self.found.items()}
            write_json(self.folder / "findings.json", {"findings": content})

    @contextmanager
    def trying(self, name: str, advice: str) -> Iterator[None]:
        """The step counts as failed until the block notes that it passed."""
        self.note(name, False, f"the job was killed here. {advice}")
        try:
            yield
        except Interrupted:
            raise
        except KetsmithError as error:
            self.note(name, False, str(error))
            raise
        except Exception as error:
            first_line = str(error).strip().partition("\n")[0]
            self.note(name, False, f"{type(error).__name__}: {first_line} {advice}")
            raise
