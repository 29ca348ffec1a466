"""A program's variables."""

from typing import Any

from ketsmith.replies.invalid import InvalidCircuit
from ketsmith.replies.python.circuit import Circuit
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Unknown

_TRANSPILERS = ("transpile", "generate_preset_pass_manager")


class Undefined(InvalidCircuit):
    def __init__(self, name: str) -> None:
        super().__init__("not allowed", f"the name {name}")
        self.name = name


def _require_same_circuit(replacement: Unknown) -> None:
    if not replacement.origin.endswith(_TRANSPILERS):
        raise replacement.refusal()


class Scope:
    def __init__(self, reading: Reading, outer: "Scope | None" = None) -> None:
        self.reading = reading
        self.outer = outer
        self.condition = reading.condition  # under which the scope itself exists
        self.values: dict[str, tuple[Any, int]] = {}  # each with the count of doubts before it
        self.shared: dict[str, Scope] = {}  # by `global` and `nonlocal`

    def holder(self, name: str) -> "Scope":
        if name in self.shared:
            return self.shared[name]
        if name in self.values:
            return self
        if self.outer is None:
            raise Undefined(name)
        return self.outer.holder(name)

    def get(self, name: str) -> Any:
        values = self.holder(name).values
        if name not in values:
            raise Undefined(name)
        value, doubts = values[name]
        return self.reading.since(doubts, value)

    def define(self, name: str, value: Any) -> None:
        self.values[name] = value, len(self.reading.doubts)

    def assign(self, name: str, value: Any) -> None:
        reading, scope = self.reading, self.shared.get(name, self)
        former = scope.values.get(name, (None, 0))[0]
        if (condition := reading.condition) and condition is not scope.condition:
            value = reading.blur(condition, former, value)
            reading.forgotten.append((name, value.live))
        elif isinstance(value, Circuit):
            value.kept = True
            if isinstance(former, Circuit) and former is not value:
                former.looked_at = False
                former.kept = former.block == reading.block  # a later block starts it afresh
        elif isinstance(former, Circuit) and isinstance(value, Unknown):
            _require_same_circuit(value)
        scope.define(name, value)
