"""The value of each kind of expression, and the effect of each kind of statement."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ketsmith.replies.invalid import MAX_NESTING, InvalidCircuit, not_allowed
from ketsmith.replies.python import library
from ketsmith.replies.python.arithmetic import binary, checked, compare, truth, unary
from ketsmith.replies.python.circuit import Tape
from ketsmith.replies.python.circuit_methods import set_attribute
from ketsmith.replies.python.containers import (
    each,
    formatted,
    get_item,
    items_of,
    joined,
    new_set,
    set_item,
)
from ketsmith.replies.python.gates import Gate
from ketsmith.replies.python.reading import Reading
from ketsmith.replies.python.scope import Function, Scope
from ketsmith.replies.python.values import Builtin, Stream, Undecided, Unknown

_TAKE_A_FUNCTION = {"sorted", "sort", "min", "max", "map", "filter"}


class Jump(NamedTuple):
    """A `return`, `break` or `continue`. With a cause, any of its kinds may happen, or none."""

    kinds: set[type]
    value: Any = None
    cause: Unknown | None = None


class Interpreter:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.depth = 0  # of the calls that are under way

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.reading.spend()
        match node:
            case ast.Constant(value) if not isinstance(value, bytes):
                return checked(value)
            case ast.Name(name):
                return scope.get(name)
            case ast.Attribute(owner, name):
                return library.attribute(self.reading, self.value(owner, scope), name)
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

    def _until_nothing_changes(self, cause: Unknown, body: Callable[[], object]) -> None:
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
                    self._until_nothing_changes(cause, partial(take, depth, cause))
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
            return library.call_unknown(self.reading, callee, given, named)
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

    def read(self, statements: list[ast.stmt], scope: Scope) -> Jump | None:
        for index, statement in enumerate(statements):
            self.reading.spend()
            if jump := self._statement(statement, scope):
                if jump.cause is None:
                    return jump
                with self.reading.perhaps(jump.cause):
                    rest = self.read(statements[index + 1 :], scope)
                return self._either(jump.cause, [jump, rest])
        return None

    def _either(self, cause: Unknown, jumps: list[Jump | None]) -> Jump | None:
        if not (found := [jump for jump in jumps if jump]):
            return None
        kinds = {kind for jump in found for kind in jump.kinds}
        return Jump(kinds, self.reading.blur(cause, [jump.value for jump in found]), cause)

    def _statement(self, node: ast.stmt, scope: Scope) -> Jump | None:
        match node:
            case ast.Expr(ast.Constant(value)) if value is Ellipsis:
                raise not_allowed(f"line {node.lineno} leaves something out")
            case ast.Expr(expression) | ast.Assert(expression):
                self.value(expression, scope)
            case ast.Assign(targets, expression):
                value = self.value(expression, scope)
                for target in targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign(target, _, annotated):
                if annotated:
                    self.assign(target, self.value(annotated, scope), scope)
            case ast.AugAssign():
                self._update(node, scope)
            case ast.Import() | ast.ImportFrom():
                self.bring_in(node, scope)
            case ast.If(test, body, otherwise):
                if not isinstance(holds := truth(self.value(test, scope)), Unknown):
                    return self.read(body if holds else otherwise, scope)
                with self.reading.perhaps(holds):
                    return self._either(holds, [self.read(b, scope) for b in (body, otherwise)])
            case ast.For() | ast.While():
                return self._loop(node, scope)
            case ast.FunctionDef(name, decorator_list=[]):
                scope.assign(name, self.function(node, scope))
            case ast.Return(result) if self.depth:
                return Jump({ast.Return}, result and self.value(result, scope))
            case ast.Break() | ast.Continue():
                return Jump({type(node)})
            case ast.Try():
                return self._try(node, scope)
            case ast.With(items, body):
                for item in items:
                    if not isinstance(context := self.value(item.context_expr, scope), Unknown):
                        raise not_allowed(f"With on line {node.lineno}")
                    if item.optional_vars:
                        self.assign(item.optional_vars, context, scope)
                return self.read(body, scope)
            case ast.Raise():
                if not self.reading.condition:  # else it is a check, which is taken to pass
                    raise ValueError(f"the program raises an error on line {node.lineno}")
            case ast.Global(names) | ast.Nonlocal(names):
                self._share(names, isinstance(node, ast.Global), scope)
            case ast.Pass():
                pass
            case _:
                raise not_allowed(f"{type(node).__name__} on line {node.lineno}")
        return None

    def _share(self, names: list[str], with_module: bool, scope: Scope) -> None:
        module = scope
        while module.outer and module.outer.outer:  # the outermost holds the preset names
            module = module.outer
        if scope is not module and scope.outer:
            for name in names:
                self.reading.spend()
                scope.shared[name] = module if with_module else scope.outer.holder(name)

    def bring_in(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            self.reading.spend()
            if isinstance(node, ast.Import):
                path = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.define(alias.asname or path, library.module(path))
                continue
            path = library.module("." * node.level + (node.module or "")).origin
            for name in library.members(path) if alias.name == "*" else [alias.name]:
                self.reading.spend()
                scope.define(alias.asname or name, library.member(path, name))

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self.reading.spend()
        match target:
            case ast.Name(name):
                scope.assign(name, value)
            case ast.Tuple(targets) | ast.List(targets):
                self._unpack(targets, value, scope)
            case ast.Subscript(owner, key):
                set_item(self.reading, self.value(owner, scope), self.value(key, scope), value)
            case ast.Attribute(owner, name) if isinstance(
                holder := self.value(owner, scope), Tape | Gate
            ):
                set_attribute(self.reading, holder, name, value)
            case _:
                raise not_allowed(f"the assignment on line {target.lineno}")

    def _unpack(self, targets: list[ast.expr], value: Any, scope: Scope) -> None:
        try:
            items = items_of(self.reading, value)
        except Undecided as undecided:
            items = [self.reading.blur(undecided.cause, value)] * len(targets)
        else:
            for start, target in enumerate(targets):
                if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                    end = start + len(items) - len(targets) + 1
                    items[start:end] = [items[start:end]]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item, scope)

    def _update(self, node: ast.AugAssign, scope: Scope) -> None:
        def updated(value: Any) -> Any:
            operand = self.value(node.value, scope)
            return binary(self.reading, node.op, value, operand, in_place=True)

        if isinstance(node.target, ast.Subscript):  # its parts are evaluated only once
            owner, key = self.value(node.target.value, scope), self.value(node.target.slice, scope)
            set_item(self.reading, owner, key, updated(get_item(self.reading, owner, key)))
        else:
            self.assign(node.target, updated(self.value(node.target, scope)), scope)

    def _loop(self, node: ast.For | ast.While, scope: Scope) -> Jump | None:
        source = self.value(node.iter, scope) if isinstance(node, ast.For) else None
        jumps: list[Jump | None] = []
        try:
            for _ in self._rounds(node, source, scope):
                jump = self.read(node.body, scope)
                if jump is None or jump.kinds == {ast.Continue}:
                    continue
                if jump.cause is None:
                    return jump if ast.Return in jump.kinds else None
                jumps.append(jump)
                raise Undecided(jump.cause)
        except Undecided as undecided:
            cause = self.reading.blur(undecided.cause, source)
        else:
            return self.read(node.orelse, scope)

        def one_round() -> None:
            if isinstance(node, ast.For):
                self.assign(node.target, cause, scope)
            else:
                self.value(node.test, scope)
            jumps.append(self.read(node.body, scope))

        self._until_nothing_changes(cause, one_round)
        returns = [j._replace(kinds={ast.Return}) for j in jumps if j and ast.Return in j.kinds]
        with self.reading.perhaps(cause):
            return self._either(cause, [*returns, self.read(node.orelse, scope)])

    def _rounds(self, node: ast.For | ast.While, source: Any, scope: Scope) -> Iterator[None]:
        if isinstance(node, ast.For):
            for item in each(self.reading, source):
                self.assign(node.target, item, scope)
                yield
            return
        while holds := truth(self.value(node.test, scope)):
            if isinstance(holds, Unknown):
                raise Undecided(holds)
            yield

    def _try(self, node: ast.Try, scope: Scope) -> Jump | None:
        """The body is taken to succeed, so the handlers must leave the circuit alone."""
        jump = self.read([*node.body, *node.orelse], scope)
        with self.reading.perhaps(error := Unknown("whether an error is raised")):
            for handler in node.handlers:
                if handler.name:
                    scope.assign(handler.name, error)
                self.read(handler.body, scope)
        if self.read(node.finalbody, scope):
            raise not_allowed(f"leaving the finally of the try on line {node.lineno}")
        return jump

    def enter(self, function: Function, given: list[Any], named: dict[str, Any]) -> Any:
        if self.depth >= MAX_NESTING:
            raise InvalidCircuit("too long", "calls are nested too deeply")
        scope, node = function.bind(given, named), function.node
        self.depth += 1
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            jump = self.read(node.body, scope)
        finally:
            self.depth -= 1
        if jump and isinstance(jump.value, Tape):
            jump.value.kept = True
        return jump.value if jump else None
