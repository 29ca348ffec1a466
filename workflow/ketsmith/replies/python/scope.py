"""A program's variables, and the functions that it defines."""

import ast
from dataclasses import dataclass
from typing import Any

from ketsmith.replies.invalid import InvalidCircuit
from ketsmith.replies.python.circuit import Tape
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.values import Live, Unknown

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
        elif isinstance(value, Tape):
            value.kept = True
            if isinstance(former, Tape) and former is not value:
                former.looked_at = False
                former.kept = former.block == reading.block  # a later block starts it afresh
        elif isinstance(former, Tape) and isinstance(value, Unknown):
            _require_same_circuit(value)
        scope.define(name, value)


@dataclass(frozen=True, eq=False)
class Function(Live):
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: Scope

    @property
    def parameters(self) -> list[str]:
        declared = self.node.args
        return [one.arg for one in (*declared.posonlyargs, *declared.args, *declared.kwonlyargs)]

    @property
    def needs_arguments(self) -> bool:
        return not self.defaults.values.keys() >= set(self.parameters)

    def bind(self, given: list[Any], named: dict[str, Any]) -> Scope:
        """The scope of one call."""
        declared, parameters = self.node.args, self.parameters
        scope = Scope(self.scope.reading, self.scope)
        scope.reading.spend(5 + len(parameters))
        positional = parameters[: len(parameters) - len(declared.kwonlyargs)]
        values = dict(zip(positional, given, strict=False))
        further, unnamed = tuple(given[len(positional) :]), dict(named)
        for name in parameters[len(values) :]:
            if name not in named and name not in self.defaults.values:
                raise TypeError(f"the argument {name} is missing")
            values[name] = unnamed.pop(name) if name in named else self.defaults.get(name)
        if (further and not declared.vararg) or (unnamed and not declared.kwarg):
            raise TypeError("a function is given too many arguments")
        if declared.vararg:
            values[declared.vararg.arg] = further
        if declared.kwarg:
            values[declared.kwarg.arg] = unnamed
        for name, value in values.items():
            scope.define(name, value)
        return scope
