"""Follows references from many tests at once, in any language, to find the code that each may run."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from mutators.model import Lines

EVERYTHING = "everything"  # a test that reaches this node may run any code


class Edge(NamedTuple):
    """A test that reaches the edge's source reaches its target, provided that it also reaches the condition."""

    target: Hashable
    condition: Hashable | None = None


def spans_reached(
    starts: Mapping[str, Iterable[Hashable]],
    holders: Mapping[Lines, Collection[Hashable]],
    edges_of: Callable[[Hashable], Iterable[Edge]],
) -> dict[str, frozenset[Lines]]:
    """Return, for each test, the spans that lie in a node which it reaches. Any test may reach a span with no node."""
    reached = _propagate(list(starts.values()), holders.values(), edges_of)
    found: dict[str, set[Lines]] = {test: set() for test in starts}
    for span, nodes in holders.items():
        tests = _reaching_any(nodes, reached)
        for number, test in enumerate(starts):
            if not nodes or tests >> number & 1:
                found[test].add(span)
    return {test: frozenset(spans) for test, spans in found.items()}


def _propagate(
    starts: list[Iterable[Hashable]],
    goals: Collection[Collection[Hashable]],
    edges_of: Callable[[Hashable], Iterable[Edge]],
) -> defaultdict[Hashable, int]:
    """Return the tests that reach each node, a bit for each test, so that a thousand tests share one walk.

    A test is followed only until it has reached a node of every goal.
    """
    reached: defaultdict[Hashable, int] = defaultdict(int)
    # For a node, each target with the other node that a test must reach too. That is the node itself for a plain edge.
    links: defaultdict[Hashable, list[tuple[Hashable, Hashable]]] = defaultdict(list)
    expanded: set[Hashable] = {EVERYTHING}
    queue: deque[Hashable] = deque()
    queued: set[Hashable] = set()
    last_nodes = {EVERYTHING, *(node for goal in goals for node in goal)}
    finished = 0

    def reach(node: Hashable, tests: int) -> None:
        if tests & ~reached[node]:
            reached[node] |= tests
            if node not in queued:
                queued.add(node)
                queue.append(node)

    for number, nodes in enumerate(starts):
        for node in nodes:
            reach(node, 1 << number)
    while queue:
        node = queue.popleft()
        queued.remove(node)
        if node in last_nodes:
            finished = reduce(and_, (_reaching_any(goal, reached) for goal in goals if goal), -1)
        if not reached[node] & ~finished:
            continue
        if node not in expanded:
            expanded.add(node)
            for target, condition in set(edges_of(node)):
                links[node].append((target, condition or node))
                if condition:
                    links[condition].append((target, node))
        for target, other in links[node]:
            reach(target, reached[node] & reached[other] & ~finished)
    return reached


def _reaching_any(nodes: Iterable[Hashable], reached: Mapping[Hashable, int]) -> int:
    return reduce(or_, (reached[node] for node in nodes), reached[EVERYTHING])
