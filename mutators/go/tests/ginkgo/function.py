"""A spec's function, in the form in which the readers of Go's own tests take one."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import any_contains, contains, enclosing, statement_of
from mutators.go.syntax.scopes import Binding, Scopes, is_assigned


@dataclass(frozen=True, eq=False, kw_only=True)
class SpecFunction(Declaration):
    """A function literal inside a declaration, whose variables it shares with the other specs there."""

    around: Declaration
    set_up: tuple[Node, ...] = ()  # the calls of `BeforeEach` and its kin that run before it, in their order

    @cached_property
    def scopes(self) -> Scopes:
        """These are the names as this spec sees them, with no regard to what other specs do with them."""
        scopes = copy(self.around.scopes)
        by_function = _free_names(self.around).items()
        scopes.free = [name for function, names in by_function if self._may_run(function) for name in names]
        own = [binding for binding in scopes.bindings if contains(self.node, binding.node)]
        outer = [
            self._as_set_up(binding)
            for binding in scopes.bindings
            if not contains(self.node, binding.node) and contains(binding.scope, self.node)
        ]
        scopes.bindings = own + outer
        return scopes

    def _may_run(self, function: Node | None) -> bool:
        """Whether a function literal is part of this one or of its set-up, or is a container around it."""
        if not function or contains(function, self.node) or any_contains((self.node, *self.set_up), function):
            return True
        return bool(function.parent and function.parent.type == "expression_list")  # a closure that it may call

    def _as_set_up(self, binding: Binding) -> Binding:
        """Ginkgo's custom is to declare in a container and assign in `BeforeEach`, which then counts as declaring."""
        uses = [use for node in (*self.set_up, self.node) for use in binding.uses if contains(node, use)]
        assigned = [use for use in uses if is_assigned(use) and not contains(self.node, use)]
        if not assigned or not (statement := statement_of(assigned[-1])):
            return replace(binding, uses=uses)
        later = uses[uses.index(assigned[-1]) + 1 :]
        return replace(binding, node=assigned[-1], declaration=statement, uses=later)


@lru_cache(maxsize=16)
def _free_names(declaration: Declaration) -> dict[Node | None, list[Node]]:
    """Group names by the function literal that they stand in. The `_` of `var _ = Describe(…)` names no value."""
    names: dict[Node | None, list[Node]] = {}
    for name in declaration.scopes.free:
        if declaration.source.text(name) != "_":
            names.setdefault(enclosing(name, "func_literal"), []).append(name)
    return names
