"""Changed parameters: whether they can be put back, and which calls go with them."""

from collections.abc import Iterable, Iterator, Sequence

import libcst as cst

from mutators.python.diff.differences import Diff, Difference, Signature, Versions
from mutators.python.diff.expressions import compare
from mutators.python.diff.renames import callee_name
from mutators.python.syntax import splices
from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.parameters import binding, parameters
from mutators.python.syntax.scopes import qualified_name, reads
from mutators.python.syntax.source import Source

Link = tuple[Difference, Difference]  # the first can be put back only with the second


def layout(function: cst.FunctionDef) -> object:
    """All that a caller has to know of the parameters."""
    found = function.params
    named = [[(one.name.value, one.default is None) for one in group] for group in (found.posonly_params, found.params)]
    keywords = sorted((one.name.value, one.default is None) for one in found.kwonly_params)
    return named, keywords, type(found.star_arg) is cst.Param, found.star_kwarg is not None


def compare_defaults(versions: Versions, old: cst.FunctionDef, new: cst.FunctionDef) -> None:
    before = parameters(old)
    for name, parameter in parameters(new).items():
        if parameter.default and name in before and (default := before[name].default):
            versions.diff.differences += compare(versions, default, parameter.default)


def settle(diff: Diff, tests: Sequence[Source]) -> list[Link]:
    """Make a site of each changed signature, unless it has to stay."""
    links: list[Link] = []
    for signature in diff.signatures:
        versions = Versions(signature.base, signature.head, diff)
        callers = [found for found in diff.differences if _suits_only(signature, _calls(found, new=True), new=True)]
        old_callers = [
            found for found in diff.differences if _suits_only(signature, _calls(found, new=False), new=False)
        ]
        if _only_widens(signature) or _suits_only(signature, _staying_calls(diff, tests, signature), new=True):
            compare_defaults(versions, signature.old, signature.new)
            _keep(diff, signature, old_callers)
        else:
            site = _site(versions, signature)
            diff.differences.append(site)
            links += [(site, caller) for caller in callers] + [(caller, site) for caller in old_callers]
    return links


def _names(signature: Signature) -> set[str]:
    return {signature.new.name.value, callee_name(qualified_name(signature.head.source, signature.new))}


def _calls(difference: Difference, new: bool) -> Iterator[Node]:
    """The code of one side, and the call that it is an argument of."""
    file, parent = (difference.head, difference.new_parent) if new else (difference.base, difference.old_parent)
    yield file.source.parent(parent) or parent if type(parent) is cst.Arg else parent
    for node in difference.new if new else difference.old:
        yield from walk(node)


def _staying_calls(diff: Diff, tests: Sequence[Source], signature: Signature) -> Iterator[Node]:
    names = _names(signature)
    pieces = [(source, line) for source in tests for line in source.module.body]
    for source, node in [*pieces, *((file.source, node) for file, node in diff.added)]:
        if any(name in source.code(node) for name in names):
            yield from walk(node)


def _suits_only(signature: Signature, nodes: Iterable[Node], new: bool) -> bool:
    """Whether a call among the nodes fits that version of the signature, and means something else to the other."""
    names = _names(signature)
    for node in nodes:
        if type(node) is cst.Call and last_name(node.func) in names and dotted(node.func):
            before, after = binding(node, signature.base, signature.old), binding(node, signature.head, signature.new)
            if before != after and (after if new else before) is not None:
                return True
    return False


def _only_widens(signature: Signature) -> bool:
    """New optional parameters that the body uses. Those uses are the sites, and no old call minds the parameters."""
    before, after = parameters(signature.old), parameters(signature.new)
    added = {name: parameter for name, parameter in after.items() if name not in before}
    old, new = (
        [one.name.value for one in (*f.params.posonly_params, *f.params.params)] for f in (signature.old, signature.new)
    )
    kept = all(name in after and (after[name].default or not before[name].default) for name in before)
    optional = all(parameter.default or parameter.star in ("*", "**") for parameter in added.values())
    return bool(added) and kept and optional and new[: len(old)] == old and added.keys() <= reads(signature.new.body)


def _keep(diff: Diff, signature: Signature, old_callers: list[Difference]) -> None:
    """The arguments that merely follow a signature stay with it."""
    diff.kept_signatures[signature.old] = signature
    before = parameters(signature.old)
    diff.added += [(signature.head, node) for name, node in parameters(signature.new).items() if name not in before]
    for caller in old_callers:
        arguments = (*caller.old, *caller.new)
        if all(type(node) is cst.Arg for node in arguments) and last_name(caller.new_parent) in _names(signature):
            diff.differences.remove(caller)
            diff.added += [(caller.head, node) for node in caller.new]


def _site(versions: Versions, signature: Signature) -> Difference:
    base, head, old, new = versions.base.source, versions.head.source, signature.old, signature.new
    old_span, new_span = splices.header_span(base, old), splices.header_span(head, new)
    text = splices.moved_text(base, old_span, head, head.indent_at(new_span.start))
    return versions.difference(
        [old.params], [new.params], (old, new), [splices.Splice(*new_span, text)], (old_span, new_span)
    )
