"""An added option is a decision of its own: a site that reads it is one-sided if no test ever sets it."""

from collections.abc import Iterable

import libcst as cst

from mutators.model import Decision
from mutators.python.decisions import option_is_set
from mutators.python.diff.differences import ChangedSignature, Difference
from mutators.python.syntax.nodes import statements
from mutators.python.syntax.parameters import parameters
from mutators.python.syntax.queries import is_literal
from mutators.python.syntax.scopes import reads_of


def added_option(site: Difference, signatures: Iterable[ChangedSignature]) -> Decision | None:
    """Return the decision of an optional parameter that the change adds to a function around the site."""
    around, read = {site.new_parent, *site.head.source.ancestors(site.new_parent)}, reads_of(site.new)
    for signature in signatures:
        if signature.new not in around or not statements(signature.new.body):
            continue
        declared = parameters(signature.new)
        for name in sorted(read.intersection(declared).difference(parameters(signature.old))):
            default = declared[name].default
            if default and is_literal(default) and type(default) not in (cst.List, cst.Dict, cst.Set):
                return option_is_set(site.head, signature.new, declared[name], default)
    return None
