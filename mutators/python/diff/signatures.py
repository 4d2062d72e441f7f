"""Changed parameters: whether they can be put back, and which calls go with them."""

from collections.abc import Iterable, Iterator, Sequence

import libcst as cst

from mutators.python.diff.differences import ChangedSignature, Diff, Difference, Versions
from mutators.python.diff.expressions import compare_expressions
from mutators.python.diff.renames import callee_name
from mutators.python.syntax import splices
from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.parameters import bind_arguments, parameters
from mutators.python.syntax.scopes import qualified_name, reads
from mutators.python.syntax.source import Source

Need = tuple[Difference, Difference]  # the first site can be put back only together with the second


def calling_convention(function: cst.FunctionDef) -> object:
    """Return a value that is equal for two functions if they accept the same calls."""

    def described(group: Sequence[cst.Param]) -> list[tuple[str, bool]]:
        return [(parameter.name.value, parameter.default is None) for parameter in group]

    params = function.params
    return (
        described(params.posonly_params),
        described(params.params),
        sorted(described(params.kwonly_params)),
        type(params.star_arg) is cst.Param,
        params.star_kwarg is not None,
    )


def compare_defaults(versions: Versions, old: cst.FunctionDef, new: cst.FunctionDef) -> None:
    before = parameters(old)
    for name, parameter in parameters(new).items():
        if parameter.default and name in before and (default := before[name].default):
            versions.diff.differences += compare_expressions(versions, default, parameter.default)


def add_signature_sites(diff: Diff, tests: Sequence[Source]) -> list[Need]:
    """Make a site of each changed signature that can be put back, and return what it and its callers need."""
    needs: list[Need] = []
    for signature in diff.signatures:
        versions = Versions(signature.base, signature.head, diff)
        new_callers = _callers(diff, signature, new=True)
        old_callers = _callers(diff, signature, new=False)
        if _only_adds_options(signature) or _fits_only(signature, _staying_nodes(diff, tests, signature), new=True):
            compare_defaults(versions, signature.old, signature.new)
            _keep_signature(diff, signature, old_callers)
        else:
            site = _site(versions, signature)
            diff.differences.append(site)
            needs += [(site, caller) for caller in new_callers]
            needs += [(caller, site) for caller in old_callers]
    return needs


def _callers(diff: Diff, signature: ChangedSignature, new: bool) -> list[Difference]:
    """Return the sites whose new code, or old code, has a call that fits only that version of the signature."""
    return [site for site in diff.differences if _fits_only(signature, _nodes_with_call(site, new), new)]


def _callee_names(signature: ChangedSignature) -> set[str]:
    return {signature.new.name.value, callee_name(qualified_name(signature.head.source, signature.new))}


def _nodes_with_call(difference: Difference, new: bool) -> Iterator[Node]:
    """Yield the nodes of one side of a difference, and the call that they are an argument of."""
    file, parent = (difference.head, difference.new_parent) if new else (difference.base, difference.old_parent)
    if type(parent) is cst.Arg:
        parent = file.source.parent(parent) or parent
    yield parent
    for node in difference.new if new else difference.old:
        yield from walk(node)


def _staying_nodes(diff: Diff, tests: Sequence[Source], signature: ChangedSignature) -> Iterator[Node]:
    """Yield the code that names the function and stays under every revert: tests and additions."""
    names = _callee_names(signature)
    pieces = [(source, line) for source in tests for line in source.module.body]
    for source, node in [*pieces, *((file.source, node) for file, node in diff.added)]:
        if any(name in source.code(node) for name in names):
            yield from walk(node)


def _fits_only(signature: ChangedSignature, nodes: Iterable[Node], new: bool) -> bool:
    """Whether a call among the nodes fits that version of the signature, and means something else to the other."""
    names = _callee_names(signature)
    for node in nodes:
        if type(node) is cst.Call and last_name(node.func) in names and dotted(node.func):
            before, after = (
                bind_arguments(node, signature.base, signature.old),
                bind_arguments(node, signature.head, signature.new),
            )
            if before != after and (after if new else before) is not None:
                return True
    return False


def _only_adds_options(signature: ChangedSignature) -> bool:
    """Whether the change only adds optional parameters that the body uses. Those uses are then the sites."""
    before, after = parameters(signature.old), parameters(signature.new)
    added = {name: parameter for name, parameter in after.items() if name not in before}
    old, new = _positional_names(signature.old), _positional_names(signature.new)
    kept = all(name in after and (after[name].default or not before[name].default) for name in before)
    optional = all(parameter.default or parameter.star in ("*", "**") for parameter in added.values())
    return bool(added) and kept and optional and new[: len(old)] == old and added.keys() <= reads(signature.new.body)


def _positional_names(function: cst.FunctionDef) -> list[str]:
    return [parameter.name.value for parameter in (*function.params.posonly_params, *function.params.params)]


def _keep_signature(diff: Diff, signature: ChangedSignature, old_callers: list[Difference]) -> None:
    """Leave a signature in place under every revert, and with it the arguments that changed to fit it."""
    diff.kept_signatures[signature.old] = signature
    before = parameters(signature.old)
    diff.added += [(signature.head, node) for name, node in parameters(signature.new).items() if name not in before]
    for caller in old_callers:
        arguments = (*caller.old, *caller.new)
        if all(type(node) is cst.Arg for node in arguments) and last_name(caller.new_parent) in _callee_names(
            signature
        ):
            diff.differences.remove(caller)
            diff.added += [(caller.head, node) for node in caller.new]


def _site(versions: Versions, signature: ChangedSignature) -> Difference:
    base, head, old, new = versions.base.source, versions.head.source, signature.old, signature.new
    old_span, new_span = splices.header_span(base, old), splices.header_span(head, new)
    text = splices.moved_text(base, old_span, head, head.indent_at(new_span.start))
    return versions.difference(
        [old.params], [new.params], (old, new), [splices.Splice(*new_span, text)], (old_span, new_span)
    )
