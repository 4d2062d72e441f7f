"""Which specs no machine would run."""

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments
from mutators.go.syntax.source import Source, find, parts, statements
from mutators.go.tests.ginkgo.specs import BEFORE, Spec, ginkgo_name


def is_switched_off(spec: Spec) -> bool:
    """Whether a spec is pending, or calls `Skip` with no condition, itself or in its set-up."""
    functions = [spec.body, *(argument for hook in spec.hooks(BEFORE) for argument in arguments(hook))]
    return spec.is_pending or any(_always_skips(spec.source, function) for function in functions if function)


def _always_skips(source: Source, function: Node) -> bool:
    for statement in statements(function.child_by_field_name("body")):
        if statement.type == "expression_statement" and ginkgo_name(source, parts(statement)[0]) == "Skip":
            return True
        if any(find(statement, "return_statement")):
            break
    return False
