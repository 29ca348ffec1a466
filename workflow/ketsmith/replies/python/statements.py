"""The effect of each kind of statement."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from ketsmith.replies.invalid import MAX_NESTING, InvalidCircuit, not_allowed
from ketsmith.replies.python import library
from ketsmith.replies.python.arithmetic import binary, truth
from ketsmith.replies.python.circuit import Circuit
from ketsmith.replies.python.circuit_methods import set_attribute
from ketsmith.replies.python.containers import each, get_item, items_of, set_item
from ketsmith.replies.python.expressions import Expressions
from ketsmith.replies.python.functions import Function
from ketsmith.replies.python.gates import Gate
from ketsmith.replies.python.scope import Scope
from ketsmith.replies.python.values import Undecided, Unknown


class Jump(NamedTuple):
    """A `return`, `break` or `continue`. With a cause, any of its kinds may happen, or none."""

    kinds: set[type]
    value: Any = None
    cause: Unknown | None = None


class Interpreter(Expressions):
    depth = 0  # of the calls that are under way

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
                holder := self.value(owner, scope), Circuit | Gate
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

        self.until_nothing_changes(cause, one_round)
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
        if jump and isinstance(jump.value, Circuit):
            jump.value.kept = True
        return jump.value if jump else None
