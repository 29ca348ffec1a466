"""States by name, such as ghz:50, grid:3,4 or steane. None of them is built as a vector."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np

from ketsmith.errors import KetsmithError
from ketsmith.states.kinds import Dicke, Stabilisers, State, Uniform
from ketsmith.states.limits import MAX_DICKE_SIZE, require_few_qubits
from ketsmith.states.stabilisers import stabilisers_of

Supports = Sequence[Sequence[int]]  # the qubits of each check, or of each edge
MAX_DIGITS = 400  # enough for uniform:M on every qubit
USAGE = (
    "write a name as bell, ghz:4, w:3, dicke:4,2, cluster:4, ring:5, grid:2,3, graph:0-1,1-2, "
    "uniform:5, steane, shor, five-qubit or surface:3."
)


def dicke(qubits: int, ones: int) -> Dicke:
    _require_size(qubits)
    if not 0 <= ones <= qubits:
        raise KetsmithError(f"a Dicke state of {qubits} qubits cannot have {ones} ones.")
    if (size := ones * (qubits - ones)) > MAX_DICKE_SIZE:
        raise KetsmithError(
            f"this Dicke state's ones times its zeros are {size:,}, and the limit is "
            f"{MAX_DICKE_SIZE:,}."
        )
    return Dicke(qubits, ones)


def uniform(terms: int, qubits: int | None = None) -> Uniform:
    fewest = max(1, (terms - 1).bit_length())
    _require_size(qubits := fewest if qubits is None else qubits)
    if terms < 1 or qubits < fewest:
        raise KetsmithError(
            f"uniform:M,n takes M basis states, from 1 to 2^n, and then n qubits; here n is "
            f"{qubits}."
        )
    return Uniform(qubits, terms)


def _require_size(qubits: int) -> None:
    if qubits < 1:
        raise KetsmithError(f"a state has at least one qubit; {USAGE}")
    require_few_qubits(qubits)


def _marked(qubits: int, supports: Supports) -> np.ndarray:
    rows = np.zeros((len(supports), qubits), dtype=bool)
    for row, support in zip(rows, supports, strict=True):
        row[list(support)] = True
    return rows


def _css(x_checks: Supports, z_checks: Supports) -> Stabilisers:
    """The state of checks that are all X or all Z."""
    qubits = len(x_checks) + len(z_checks)
    x = _marked(qubits, [*x_checks, *[()] * len(z_checks)])
    z = _marked(qubits, [*[()] * len(x_checks), *z_checks])
    return Stabilisers(x, z, np.zeros(qubits, dtype=bool))


def _graph_state(qubits: int, edges: Iterable[Sequence[int]]) -> Stabilisers:
    _require_size(qubits)
    z = np.zeros((qubits, qubits), dtype=bool)
    for first, second in edges:
        if first == second:
            raise KetsmithError(f"the edge {first}-{second} joins a qubit to itself.")
        z[first, second] = z[second, first] = True
    return Stabilisers(np.eye(qubits, dtype=bool), z, np.zeros(qubits, dtype=bool))


def _ghz(qubits: int) -> Stabilisers:
    _require_size(qubits)
    return _css([range(qubits)], [(qubit, qubit + 1) for qubit in range(qubits - 1)])


def _ring(qubits: int) -> Stabilisers:
    if qubits < 3:
        raise KetsmithError("a ring has at least 3 qubits.")
    return _graph_state(qubits, ((qubit, (qubit + 1) % qubits) for qubit in range(qubits)))


def _grid(rows: int, columns: int) -> Stabilisers:
    _require_size(qubits := rows * columns)
    across = [(qubit, qubit + 1) for qubit in range(qubits) if (qubit + 1) % columns]
    down = [(qubit, qubit + columns) for qubit in range(qubits - columns)]
    return _graph_state(qubits, across + down)


def _steane() -> Stabilisers:
    checks = [(3, 4, 5, 6), (1, 2, 5, 6), (0, 2, 4, 6)]
    return _css(checks, [*checks, range(7)])


def _shor() -> Stabilisers:
    """Three GHZ states of three qubits each."""
    blocks = [range(first, first + 3) for first in (0, 3, 6)]
    return _css(blocks, [(qubit, qubit + 1) for block in blocks for qubit in block[:2]])


def _surface(distance: int) -> Stabilisers:
    """The checks lie on a chessboard, X on its first square. The logical Z is on the first row."""
    _require_size(distance**2)
    x_checks: list[Sequence[int]] = []
    z_checks: list[Sequence[int]] = [range(distance)]
    for top, left in product(range(-1, distance), repeat=2):
        rows, columns = ([at for at in (a, a + 1) if 0 <= at < distance] for a in (top, left))
        corners = [row * distance + column for row in rows for column in columns]
        if (top + left) % 2 == 0 and len(columns) == 2:
            x_checks.append(corners)
        elif (top + left) % 2 == 1 and len(rows) == 2:
            z_checks.append(corners)
    return _css(x_checks, z_checks)


# By name, and by how many numbers follow it.
_FAMILIES: dict[tuple[str, int], Callable[..., State]] = {
    ("bell", 0): lambda: _ghz(2),
    ("ghz", 1): _ghz,
    ("cluster", 1): lambda qubits: _grid(1, qubits),
    ("ring", 1): _ring,
    ("grid", 2): _grid,
    ("w", 1): lambda qubits: dicke(qubits, 1),
    ("dicke", 2): dicke,
    ("uniform", 1): uniform,
    ("uniform", 2): uniform,
    ("steane", 0): _steane,
    ("shor", 0): _shor,
    ("five-qubit", 0): lambda: stabilisers_of(["XZZXI", "IXZZX", "XIXZZ", "ZXIXZ", "ZZZZZ"]),
    ("surface", 1): _surface,
}
_WORDS = "|".join(dict.fromkeys(name for name, _ in _FAMILIES))
_NAME = re.compile(rf"({_WORDS}|graph|(?:five|5)[-_ ]?qubit)\s*+(?::(.*)|\(?(\s*\d[^)]*)\)?)?")
_EDGE = r"\d{1,9}\s*-\s*\d{1,9}"


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def named_state(text: str) -> State | None:
    """After `plain`. None if the text is no name."""
    if not (match := _NAME.fullmatch(text)):
        return None
    name = "five-qubit" if match[1].endswith("qubit") else match[1]
    arguments = (match[2] or match[3] or "").strip()
    if name == "graph" and re.fullmatch(rf"(?:{_EDGE}(?:[\s,;]+|\Z))++", arguments):
        ends = list(map(int, re.findall(r"\d+", arguments)))
        return _graph_state(max(ends) + 1, zip(ends[::2], ends[1::2], strict=True))
    separator = "[-,x*]" if name == "grid" else "[-,]"
    numbers = [number.strip() for number in re.split(separator, arguments)] if arguments else []
    family = _FAMILIES.get((name, len(numbers)))
    if not family or not all(n.isdecimal() and len(n) <= MAX_DIGITS for n in numbers):
        raise KetsmithError(USAGE)
    return family(*map(int, numbers))
