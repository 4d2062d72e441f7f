"""Finding the specs that a change adds or edits."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tree_sitter import Node

from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee, child, contains
from mutators.go.syntax.source import Source, find
from mutators.go.tests.ginkgo.function import SpecFunction
from mutators.go.tests.ginkgo.pairing import SpecPairing
from mutators.go.tests.ginkgo.specs import AFTER, BEFORE, Spec, ginkgo_name, is_ginkgo
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import initial_value
from mutators.model import NewTest

# It reads a function of the head as a test, given what that was at the merge base.
Read = Callable[[Declaration | None, Declaration], NewTest]


def new_specs(pairing: Pairing, folder: str, package: PackageUnderTest, read: Read) -> Iterator[NewTest]:
    """Yield a folder's new and edited specs. One that has only moved, or has another description, is neither."""
    specs = SpecPairing(pairing, folder)
    tables = {spec.table: spec for spec in specs.old if spec.table}
    for spec in specs.changed:
        if spec.call.has_error:
            continue
        before = specs.before.get(spec)
        like = before or tables.get(spec.table or "")  # a new entry brings no new checks to an old table
        function = _function(spec, specs.new[spec])
        test = read(_function(like, specs.old[like]) if like else None, function)
        test = _with_shared_code(test, spec, function, package, read)
        yield replace(test, id=spec.id, lines=spec.source.lines(spec.call), edited=before is not None)


def only_runs_specs(test: Declaration, pairing: Pairing) -> bool:
    """Whether a Go test is there to start a suite. It has a failure of its own to answer for if a spec is focused."""
    if "RunSpecs" not in test.identifiers or not any(is_ginkgo(imported.path) for imported in test.source.imports):
        return False
    return not any(spec.is_focused for spec in SpecPairing(pairing, test.folder).new)


def _function(spec: Spec, around: Declaration) -> SpecFunction:
    return SpecFunction(spec.source, spec.body or spec.call, ("_",), around=around, set_up=spec.hooks(BEFORE))


def _with_shared_code(
    test: NewTest, spec: Spec, function: SpecFunction, package: PackageUnderTest, read: Read
) -> NewTest:
    """Add the checks of the container's closures that a spec calls, and tell whether it may check elsewhere."""
    checks, hidden = list(test.checks), test.hidden_checks or not spec.body
    if spec.table:  # a check may be meant for other entries
        checks = [replace(check, if_unreached=None) for check in checks]
    reached = [function.node]
    for node in reached:
        for call in find(node, "call_expression"):
            hidden |= _may_check_unseen(spec.source, call, package)
            binding = function.scopes.binding(child(call, "function"))
            if not binding or contains(node, binding.node):
                continue
            closure = initial_value(binding.declaration, binding.node)
            if not closure or closure.type != "func_literal":
                hidden = True
            elif closure not in reached:
                reached.append(closure)
                helper = read(None, replace(function, node=closure))
                checks += [replace(check, if_unreached=None, at_base=test.edited) for check in helper.checks]
                hidden |= helper.hidden_checks
    if not hidden and all(check.dead for check in checks):
        hooks = (read(None, replace(function, node=hook)) for hook in spec.hooks((*BEFORE, *AFTER)))
        hidden = any(hook.checks or hook.hidden_checks for hook in hooks)
    return replace(test, checks=tuple(dict.fromkeys(checks)), hidden_checks=hidden)


def _may_check_unseen(source: Source, call: Node, package: PackageUnderTest) -> bool:
    """Whether a call hands the spec to other code, or is of another package's helper, which needs no `t` to fail."""
    if ginkgo_name(source, call) in ("GinkgoT", "GinkgoTB"):
        return True
    owner, _, name = callee(source, call).partition(".")
    for imported in source.imports:
        if imported.name in (owner, ".") and (other := package.imported(imported.path)):
            helpers = other.declared(name if imported.name == owner else owner)
            if any(used.path.startswith("github.com/onsi/") for found in helpers for used in found.source.imports):
                return True
    return False
