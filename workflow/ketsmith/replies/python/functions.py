"""The functions that a program defines, and how arguments reach their parameters."""

import ast
from dataclasses import dataclass
from typing import Any

from ketsmith.replies.python.scope import Scope
from ketsmith.replies.python.values import Live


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
