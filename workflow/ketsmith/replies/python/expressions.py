"""The value of each kind of expression."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ketsmith.replies.invalid import not_allowed
from ketsmith.replies.python.arithmetic import binary, checked, compare, truth, unary
from ketsmith.replies.python.containers import each, get_item, items_of, new_set
from ketsmith.replies.python.functions import Function
from ketsmith.replies.python.library import attribute
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.scope import Scope
from ketsmith.replies.python.strings import formatted, joined
from ketsmith.replies.python.unknown_calls import call_unknown
from ketsmith.replies.python.values import Builtin, Stream, Undecided, Unknown

_TAKE_A_FUNCTION = {"sorted", "sort", "min", "max", "map", "filter"}


class Expressions(ABC):
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    @abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None: ...

    @abstractmethod
    def enter(self, function: Function, given: list[Any], named: dict[str, Any]) -> Any: ...

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.reading.spend()
        match node:
            case ast.Constant(value) if not isinstance(value, bytes):
                return checked(value)
            case ast.Name(name):
                return scope.get(name)
            case ast.Attribute(owner, name):
                return attribute(self.reading, self.value(owner, scope), name)
            case ast.Call():
                return self._call(node, scope)
            case ast.BinOp(left, op, right):
                return binary(self.reading, op, self.value(left, scope), self.value(right, scope))
            case ast.UnaryOp(sign, operand):
                return unary(self.reading, sign, self.value(operand, scope))
            case ast.Subscript(owner, key):
                return get_item(self.reading, self.value(owner, scope), self.value(key, scope))
            case ast.Slice(lower, upper, step):
                bounds = [bound and self.value(bound, scope) for bound in (lower, upper, step)]
                return self.reading.contents(bounds).unknown or slice(*bounds)
            case ast.Compare():
                return self._compare(node, scope)
            case ast.BoolOp(op, operands):
                return self._first_deciding(isinstance(op, ast.Or), operands, scope)
            case ast.IfExp(test, body, otherwise):
                if isinstance(holds := truth(self.value(test, scope)), Unknown):
                    return self._any_of(holds, [body, otherwise], scope)
                return self.value(body if holds else otherwise, scope)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self._collection(node, self._items(items, scope))
            case ast.Dict(keys, values) if all(keys):
                pairs = [
                    (self.value(key, scope), self.value(value, scope))
                    for key, value in zip(filter(None, keys), values, strict=True)
                ]
                return self._collection(node, pairs)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self._collection(node, self._comprehension(node, scope))
            case ast.GeneratorExp():
                with self.reading.ahead_of_time():
                    return self._collection(node, self._comprehension(node, scope))
            case ast.JoinedStr(parts):
                return joined(self.reading, "", [self.value(part, scope) for part in parts])
            case ast.FormattedValue(inner, conversion, spec):
                shown = self.value(inner, scope)
                text = formatted(self.reading, shown, self.value(spec, scope) if spec else "")
                return text if conversion == -1 else Unknown("a formatted value")
            case ast.Lambda():
                return self.function(node, scope)
        raise not_allowed(f"{type(node).__name__} on line {node.lineno}")

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Function:
        defaults, parameters = Scope(self.reading), node.args
        positional = [*parameters.posonlyargs, *parameters.args]
        for parameter, default in [
            *zip(reversed(positional), reversed(parameters.defaults), strict=False),
            *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
        ]:
            if default:
                defaults.define(parameter.arg, self.value(default, scope))
        return Function(node, scope, defaults)

    def _any_of(self, cause: Unknown, nodes: Sequence[ast.expr], scope: Scope) -> Unknown:
        with self.reading.perhaps(cause):
            return self.reading.blur(cause, *(self.value(node, scope) for node in nodes))

    def _first_deciding(self, deciding: bool, operands: list[ast.expr], scope: Scope) -> Any:
        for index, operand in enumerate(operands[:-1]):
            value = self.value(operand, scope)
            if isinstance(holds := truth(value), Unknown):
                return self.reading.blur(self._any_of(holds, operands[index + 1 :], scope), value)
            if holds == deciding:
                return value
        return self.value(operands[-1], scope)

    def _compare(self, node: ast.Compare, scope: Scope) -> Any:
        left, result = self.value(node.left, scope), True
        for index, (op, operand) in enumerate(zip(node.ops, node.comparators, strict=True)):
            if isinstance(result, Unknown):
                return self._any_of(result, node.comparators[index:], scope)
            if not result:
                break
            right = self.value(operand, scope)
            left, result = right, compare(self.reading, op, left, right)
        return result

    def _items(self, nodes: list[ast.expr], scope: Scope) -> list[Any] | Unknown:
        items, cause = [], None
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self.value(node, scope))
                continue
            source = self.value(node.value, scope)
            try:
                items += items_of(self.reading, source)
            except Undecided as undecided:
                cause = undecided.cause
                items.append(source)
        return self.reading.blur(cause, items) if cause else items

    def _collection(self, node: ast.expr, items: list[Any] | Unknown) -> Any:
        if isinstance(items, Unknown):
            return items
        try:
            match node:
                case ast.Tuple():
                    return checked(tuple(items))
                case ast.Set() | ast.SetComp():
                    return new_set(self.reading, items)
                case ast.Dict() | ast.DictComp():
                    self.reading.known([key for key, _ in items])
                    return checked(dict(items))
                case ast.GeneratorExp():
                    return Stream(iter(items), (items,))
        except Undecided as undecided:
            return self.reading.blur(undecided.cause, items)
        return checked(items)

    def until_nothing_changes(self, cause: Unknown, body: Callable[[], object]) -> None:
        """Follow a loop of unknown length: each round may make more values unknown."""
        forgotten: set[object] = set()
        with self.reading.perhaps(cause):
            while True:
                start = len(self.reading.forgotten)
                body()
                if forgotten.issuperset(self.reading.forgotten[start:]):
                    return
                forgotten.update(self.reading.forgotten[start:])

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, outer: Scope
    ) -> list[Any] | Unknown:
        scope, items, causes = Scope(self.reading, outer), list[Any](), list[Unknown]()

        def go_on(depth: int, tests: list[ast.expr]) -> None:
            if tests:
                if isinstance(holds := truth(self.value(tests[0], scope)), Unknown):
                    causes.append(holds)
                    with self.reading.perhaps(holds):
                        go_on(depth, tests[1:])
                elif holds:
                    go_on(depth, tests[1:])
            elif depth < len(node.generators):
                source = self.value(node.generators[depth].iter, scope)
                try:
                    for item in each(self.reading, source):
                        take(depth, item)
                except Undecided as undecided:
                    causes.append(cause := self.reading.blur(undecided.cause, source))
                    self.until_nothing_changes(cause, partial(take, depth, cause))
            elif isinstance(node, ast.DictComp):
                items.append((self.value(node.key, scope), self.value(node.value, scope)))
            else:
                items.append(self.value(node.elt, scope))

        def take(depth: int, item: Any) -> None:
            self.assign(node.generators[depth].target, item, scope)
            go_on(depth + 1, node.generators[depth].ifs)

        go_on(0, [])
        return self.reading.blur(causes[0], items) if causes else items

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        callee, given = self.value(node.func, scope), self._items(node.args, scope)
        named: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            if keyword.arg is None and not isinstance(value, dict):
                raise not_allowed(f"the keywords on line {node.lineno}")
            self.reading.spend(1 if keyword.arg else len(value))
            named |= {keyword.arg: value} if keyword.arg else value
        if isinstance(given, Unknown):
            prints = isinstance(callee, Builtin) and callee.name in ("print", "zip", "format")
            if not prints and not isinstance(callee, Unknown):
                raise given.refusal()
            given = [given]
        return self.call(callee, given, named)

    def call(self, callee: Any, given: list[Any], named: dict[str, Any]) -> Any:
        if isinstance(callee, Function):
            return self.enter(callee, given, named)
        if isinstance(callee, Unknown):
            return call_unknown(self.reading, callee, given, named)
        if not isinstance(callee, Builtin):
            raise TypeError(f"{type(callee).__name__} cannot be called")
        arguments, options, key = list(given), dict(named), None
        if callee.name in _TAKE_A_FUNCTION:
            key = given[0] if callee.name in ("map", "filter") else named.get("key")
        if key is not None:
            function = partial(self._call_with_one, key)
            if "key" in named:
                options["key"] = function
            else:
                arguments[0] = function
        if callee.owner is not None:
            arguments.insert(0, callee.owner)
        try:
            return callee.call(self.reading, *arguments, **options)
        except Undecided as undecided:
            others = [value for value in (*given, *named.values()) if value is not key]
            result = self.reading.blur(undecided.cause, callee.owner, others)
        if key is None:
            return result
        with self.reading.perhaps(result):
            return self.reading.blur(result, self._call_with_one(key, result))

    def _call_with_one(self, callee: Any, argument: Any) -> Any:
        return self.call(callee, [argument], {})
