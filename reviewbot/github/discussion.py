"""Requests to dismiss a finding are read from a pull request's comments, with the summary that they answer.

Nothing is taken on its word. A comment counts only if its author may write to the repository, and nobody else was the
last to edit it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import msgspec

from reviewbot.github import inline, rounds
from reviewbot.github.client import Client, parse_answer
from reviewbot.github.payloads import Comment, User

DISMISS = "/reviewbot dismiss"
_LINE = re.compile(rf"{DISMISS}(?:\s+`?(?P<id>[0-9a-f]{{8}})`?:?(?!\S))?(?P<reason>\s.*|)")
_WORKFLOW_LOGIN = "github-actions[bot]"
_EDITS = (
    "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt author { login } editor { login } } } }"
)


@dataclass(frozen=True)
class Request:
    """This is one line that asks for a dismissal, from someone who may."""

    comment: Comment
    by: str
    key: str  # of the finding; "" if the line names none
    reason: str

    @property
    def name(self) -> str:
        return f"{self.comment.id}:{self.key}"


@dataclass(frozen=True)
class Discussion:
    requests: tuple[Request, ...]
    state: rounds.Round | None  # None unless there are requests, and a summary that can be trusted
    threads: frozenset[str]  # the keys of the findings that have one
    comments: tuple[Comment, ...]  # those outside the threads


class _Edit(msgspec.Struct, rename="camel"):
    last_edited_at: str | None
    author: User | None
    editor: User | None  # also null for an account that has been deleted


def read_discussion(client: Client, number: int) -> Discussion:
    comments = client.pages(f"issues/{number}/comments", Comment)
    in_threads = client.pages(f"pulls/{number}/comments", Comment)
    roots = [comment for comment in in_threads if inline.key_of(comment) and not comment.in_reply_to_id]
    may_write = cache(client.may_write)

    def is_by_a_reviewer(comment: Comment) -> bool:
        return client.is_own(comment) or comment.login == _WORKFLOW_LOGIN or may_write(comment.login)

    commands = [comment for comment in (*comments, *in_threads) if command_lines(comment) and may_write(comment.login)]
    summaries = [comment for comment in comments if commands and (comment.body or "").startswith(rounds.MARKER)]
    summaries = sorted(filter(is_by_a_reviewer, summaries), key=client.is_own, reverse=True)[:1]
    answered = {comment.in_reply_to_id for comment in commands}
    answered_roots = [root for root in roots if root.id in answered and is_by_a_reviewer(root)]
    intact = set(_intact(client, [*commands, *summaries, *answered_roots]))

    keys: dict[int | None, str] = {root.id: inline.key_of(root) for root in answered_roots if root in intact}
    requests = (
        Request(comment, comment.login, key, line["reason"].strip())
        for comment in commands
        if comment in intact
        for line in command_lines(comment)
        for key in [rounds.key(line["id"]) if line["id"] else keys.get(comment.in_reply_to_id, "")]
    )
    state = next((rounds.decode_state(summary.body or "") for summary in summaries if summary in intact), None)
    return Discussion(tuple(requests), state, frozenset(map(inline.key_of, roots)), tuple(comments))


def command_lines(comment: Comment) -> list[re.Match[str]]:
    """Parse the commands that a comment begins with. Further down, one may be a quotation or an example."""
    found = []
    for line in filter(str.strip, (comment.body or "").splitlines()):
        if not (command := _LINE.fullmatch(line)):
            break
        found.append(command)
    return found


def _intact(client: Client, comments: Sequence[Comment]) -> Iterator[Comment]:
    """Yield the comments whose text is their author's. Only GraphQL says who edited one."""
    for start in range(0, len(comments), 100):
        batch = comments[start : start + 100]
        answer = client.graphql(_EDITS, ids=[comment.node_id for comment in batch])
        for comment, edit in zip(batch, parse_answer(answer, dict[str, list[_Edit]])["nodes"], strict=True):
            if not edit.last_edited_at or (edit.editor and edit.editor == edit.author):
                yield comment
