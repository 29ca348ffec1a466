"""What of a module's syntax can change a result, and what it imports.

Only what is certainly harmless is left out: docstrings that nothing reads, return annotations,
imports of plumbing, and the words of log lines and of errors. Other annotations count, as jobs
and pydantic convert values by them.
"""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import resolve_name
from typing import Any

# These move, keep and announce results. A settings module only declares what a receipt records.
PLUMBING = re.compile(r"ketsmith\.(errors|files|progress|jobs(\..*)?|.*\.settings)")
OWN_LOGGER, OTHER = "logging.getLogger(", "something else"
LOGGERS = {"ketsmith.progress.log", OWN_LOGGER}
LOG_LEVELS = {"debug", "info", "warning", "error", "exception", "critical"}
ERRORS = {"ketsmith.errors.KetsmithError", *(f"builtins.{name}" for name in vars(builtins))}
# These neither use up nor change what they are given.
HARMLESS_CALLS = {f"builtins.{name}" for name in ("abs", "format", "len", "repr", "round", "str")}
ACTIONS = (ast.Call, ast.Subscript, ast.Starred, ast.comprehension, ast.NamedExpr)
ACTIONS_OF_GENERATORS = (ast.Yield, ast.YieldFrom, ast.Await)
# With one of these, a module can run code that no import statement leads to.
DYNAMIC = {"importlib", "__import__", "runpy", "sys.path", "os.system", "os.popen"}
DYNAMIC |= {"builtins.exec", "builtins.eval", "addsitedir", "subprocess"}
READS_DOCSTRINGS = {"__doc__", "getdoc"}


class Syntax:
    def __init__(self, tree: ast.Module, package: str) -> None:
        self.tree, self.package = tree, package
        self.imports: set[str] = set()  # dotted names; `a.*` is whatever `a` may hold
        self.bound: dict[str, set[str]] = defaultdict(set)  # all that a name stands for anywhere
        nodes = list(ast.walk(tree))
        loggers = {
            node.targets[0]
            for node in nodes
            if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith(OWN_LOGGER)
        }
        for node in nodes:
            match node:
                case ast.Import() | ast.ImportFrom():
                    self._note_import(node)
                case ast.Name(name, ast.Store() | ast.Del()):
                    self.bound[name].add(OWN_LOGGER if node in loggers else OTHER)
                case ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                    self.bound[name].add(OTHER)
        self.mentioned = {part for name in self.imports for part in (name, *name.split("."))}
        for node in nodes:
            match node:
                case ast.Name(name):
                    self.mentioned |= {name, *self._meanings(node)}
                case ast.Attribute(owner, name):
                    self.mentioned |= {name, *(f"{m}.{name}" for m in self._meanings(owner))}

    def _note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), self.package)
                name, meaning = alias.asname or alias.name, f"{module}.{alias.name}"
                self.imports.add(meaning)
            else:
                name = alias.asname or alias.name.partition(".")[0]
                meaning = alias.name if alias.asname else name
                self.imports |= {alias.name, f"{meaning}.*"}
            self.bound[name].add(meaning)

    def _meanings(self, node: ast.expr) -> set[str]:
        if not isinstance(node, ast.Name) or "*" in self.bound:
            return {OTHER}
        return self.bound.get(node.id) or {f"builtins.{node.id}"}

    @property
    def is_dynamic(self) -> bool:
        return not DYNAMIC.isdisjoint(self.mentioned)

    @property
    def dotted_strings(self) -> set[str]:
        """Those that could name a module of ketsmith."""
        texts = (node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant))
        return {t for t in texts if isinstance(t, str) and re.fullmatch(r"ketsmith[.\w]{0,200}", t)}

    def _actions(self, words: ast.AST) -> Iterator[ast.AST]:
        """The parts of a message that may do more than give words."""
        harmless = isinstance(words, ast.Call) and self._meanings(words.func) <= HARMLESS_CALLS
        if isinstance(words, ACTIONS + ACTIONS_OF_GENERATORS) and not harmless:
            yield words
        else:
            for part in ast.iter_child_nodes(words):
                yield from self._actions(part)

    def _counting(self, node: Any) -> list[Any]:
        """What counts of a statement."""
        match node:
            case ast.ImportFrom(str(module), names, 0) if PLUMBING.fullmatch(module):
                return [alias for alias in names if alias.asname]
            case ast.Expr(ast.Constant()) if READS_DOCSTRINGS.isdisjoint(self.mentioned):
                return []
            case ast.Expr(ast.Call(ast.Attribute(logger, level), words, options)):
                if level in LOG_LEVELS and self._meanings(logger) <= LOGGERS:
                    return [part for word in [*words, *options] for part in self._actions(word)]
            case ast.Raise(ast.Call(kind, [ast.JoinedStr() | ast.Constant(str()) as words], [])):
                if self._meanings(kind) <= ERRORS:
                    return [ast.Raise(kind, node.cause), *self._actions(words)]
        return [node]

    def plain(self, node: Any) -> Any:
        """A tree as lists. Empty fields are left out, as each Python release adds some."""
        if isinstance(node, list):
            return [self.plain(part) for item in node for part in self._counting(item)]
        if not isinstance(node, ast.AST):
            return repr(node)
        fields = {
            name: self.plain(value)
            for name, value in ast.iter_fields(node)
            if value is not None and name != "returns"
        }
        return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]
