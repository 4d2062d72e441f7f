"""Text that is written for people: help, descriptions and what a program prints."""

import re
from difflib import SequenceMatcher

from tree_sitter import Node

from mutators import names
from mutators.go.source import Source, ancestors, parts
from mutators.go.syntax import STRINGS, arguments, callee, operator

_TEXTS = {"usage", "help", "short", "long", "description", "desc", "message", "msg", "hint", "warning", "deprecated"}
_SAYS = re.compile(r"(.*\.)?(Print(Err)?(f|ln)?|\w*([eE]rror|[fF]ail|[fF]atal|[wW]arn|[uU]sage|Deprecated)f?)")
_FLAG_SETS = {"flag", "flags", "pflag", "fs", "flagset"}
_PROSE = re.compile(r"[^\W\d_]{2}\W{0,2} \S+ \S*[^\W\d_]{2}")  # three words
_QUERY = re.compile(r"(?i)\b(select|insert into|update \S+ set|delete from|create table)\b")


def is_wording(source: Source, node: Node) -> bool:
    """Whether it is a sentence that goes to a reader, by the name of what takes it. `%w` and templates act."""
    if node.type not in STRINGS or not _PROSE.search(source.text(node)) or re.search(r"%w|\{\{", source.text(node)):
        return False
    for each in ancestors(node):
        if each.type == "call_expression":
            name = callee(source, each)
            describes_a_flag = names.has_part(name.rpartition(".")[0], _FLAG_SETS) and len(arguments(each)) > 2
            if name != "fmt.Sprintf":
                is_last = arguments(each)[-1:] and arguments(each)[-1].start_byte <= node.start_byte
                return bool(_SAYS.fullmatch(name) or (describes_a_flag and is_last))
        elif each.type in ("keyed_element", "const_spec", "var_spec", "assignment_statement", "short_var_declaration"):
            return any(last in _TEXTS for last in names.parts(source.text(parts(each)[0]))[-1:])
        elif each.type not in ("argument_list", "expression_list", "literal_element") and operator(each) != "+":
            break
    return False


def is_typo(old: str, new: str) -> bool:
    """Whether two sentences differ only in how words are spelt. A new ending or an inner capital is meant."""
    before, after = (re.split(r"([^\W\d_]{4,})", each) for each in (old, new))
    if not _PROSE.search(new) or _QUERY.search(new) or before[::2] != after[::2]:
        return False
    return all(
        SequenceMatcher(None, one, other).ratio() >= 0.8
        and one not in other
        and other not in one
        and (one[1:] + other[1:]).islower()
        for one, other in zip(before[1::2], after[1::2], strict=True)
        if one != other
    )
