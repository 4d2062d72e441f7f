"""The threads of closed findings are resolved through GraphQL, since the REST API has no threads."""

from collections.abc import Iterator, Mapping

import msgspec

from reviewbot.github.client import ApiError, Client, parse_answer
from reviewbot.report.terminal import print_notice

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}"""
_CHANGE = "mutation($thread: ID!) {{ {}ReviewThread(input: {{threadId: $thread}}) {{ thread {{ isResolved }} }} }}"


class _Thread(msgspec.Struct, rename="camel"):
    id: str
    is_resolved: bool
    comments: dict[str, list[dict[str, str | int]]]


class _PageInfo(msgspec.Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class _Page(msgspec.Struct, rename="camel"):
    page_info: _PageInfo
    nodes: list[_Thread]


def set_resolved(client: Client, number: int, wanted: Mapping[int, bool]) -> None:
    """Resolve or reopen threads, each named by its first comment's id. A token that may not do so is no failure."""
    if not wanted:
        return
    try:
        for thread in _threads(client, number):
            for first in thread.comments["nodes"]:
                resolved = wanted.get(int(first["fullDatabaseId"]), thread.is_resolved)
                if resolved != thread.is_resolved:
                    client.graphql(_CHANGE.format("resolve" if resolved else "unresolve"), thread=thread.id)
    except ApiError:
        print_notice("Threads were marked but not resolved. A workflow's token needs `contents: write` for that.")


def _threads(client: Client, number: int) -> Iterator[_Thread]:
    owner, name = client.repository.split("/")
    after = None
    while True:
        answer = client.graphql(_THREADS, owner=owner, name=name, number=number, after=after)
        data = parse_answer(answer, dict[str, dict[str, dict[str, _Page]]])
        page = data["repository"]["pullRequest"]["reviewThreads"]
        yield from page.nodes
        if not page.page_info.has_next_page:
            return
        after = page.page_info.end_cursor
