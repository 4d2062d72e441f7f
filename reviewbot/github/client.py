"""The client talks to one repository. Its retries are its own, as PyGithub's would post a comment twice."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import requests
from github import Auth, Github, GithubException

from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.github.payloads import Comment, Permission, Pull
from reviewbot.github.server import GitHubServer
from reviewbot.report.terminal import print_notice

T = TypeVar("T")
PAUSES = (1, 3)  # seconds before each further attempt
LONGEST_WAIT = 60  # for a rate limit to end
_MOST_REDIRECTS = 3


class ApiError(NoVerdictError):
    status: int | None = None  # None when there was no answer
    wait: float | None = None  # the seconds until a rate limit ends

    @property
    def may_have_been_stored(self) -> bool:
        return self.status is None or self.status >= 500


class Client:
    def __init__(self, server: GitHubServer, repository: str, token: str | None) -> None:
        self.repository, self._api = repository, server.api
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=server.api,
            user_agent="reviewbot",
            timeout=30,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def pull(self, number: int) -> Pull:
        return self.get(f"pulls/{number}", Pull)

    def get(self, path: str, shape: type[T]) -> T:
        _, body = self._rest("GET", self._url(path))
        return parse_answer(body, shape)

    def pages(self, path: str, shape: type[T]) -> list[T]:
        found: list[T] = []
        url: str | None = self._url(f"{path}?per_page=100")
        while url:
            headers, page = self._rest("GET", url)
            found += [parse_answer(entry, shape) for entry in parse_answer(page, list)]
            links = requests.utils.parse_header_links(headers.get("link", ""))
            url = next((link["url"] for link in links if link.get("rel") == "next"), None)
        return found

    def edit(self, path: str, body: str) -> None:
        self._rest("PATCH", self._url(path), {"body": body})

    def create(self, path: str, content: Mapping[str, object], exists: Callable[[], object]) -> None:
        """Post something once. After a failure that leaves the outcome open, `exists` is asked before a retry."""
        self._rest("POST", self._url(path), content, exists)

    def graphql(self, query: str, **variables: object) -> Any:
        """Send a query or a mutation. It is retried blindly, so it must be safe to repeat."""
        _, body = _retried("POST /graphql", lambda: self._requester.graphql_query(query, variables))
        return body.get("data")

    def own_comments(self, path: str, marker: str) -> list[Comment]:
        """List the comments with our marker and our login: anyone can paste a marker, and workflows share a login."""
        marked = [comment for comment in self.pages(path, Comment) if (comment.body or "").startswith(marker)]
        return list(filter(self.is_own, marked))

    def is_own(self, comment: Comment) -> bool:
        return comment.login in self._logins

    def may_write(self, login: str) -> bool:
        """Ask GitHub whether someone may write, since a comment's `author_association` is no permission."""
        try:
            path = f"collaborators/{quote(login)}/permission"
            return bool(login) and self.get(path, Permission).permission in ("admin", "write")
        except ApiError as error:
            if error.status == 404:
                return False
            raise

    @cached_property
    def _logins(self) -> tuple[str, str]:
        """Return the token's login, with and without the `[bot]` that GraphQL may leave off an app's name."""
        answer = self.graphql("query { viewer { login } }")  # `GET /user` refuses an app's token
        login = parse_answer(answer, dict[str, dict[str, str]])["viewer"]["login"]
        return login, f"{login}[bot]"

    def _url(self, path: str) -> str:
        return f"/repos/{self.repository}/{path}"

    def _rest(
        self,
        verb: str,
        url: str,
        content: Mapping[str, object] | None = None,
        exists: Callable[[], object] = lambda: False,
    ) -> tuple[dict[str, Any], Any]:
        request = f"{verb} {url.partition('?')[0]}"
        return _retried(request, lambda: self._send(verb, url, content), exists)

    def _send(self, verb: str, url: str, content: Mapping[str, object] | None) -> tuple[dict[str, Any], Any]:
        """Send a request, and follow the 307 of a renamed repository. PyGithub takes that for success."""
        for _ in range(_MOST_REDIRECTS):
            status, headers, text = self._requester.requestJson(verb, url, input=content)
            url = headers.get("location", "")
            if status not in (307, 308) or not url.startswith(f"{self._api}/"):
                break
        body = json.loads(text) if text.startswith(("{", "[")) else None
        if status >= 300:
            raise GithubException(status, body, headers)
        return headers, body


def parse_answer(answer: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(answer, shape)
    except msgspec.ValidationError as error:
        raise ApiError(
            "github-answer",
            f"The server's answer is not one that GitHub's API gives: {code(str(error))}.",
            "Check `GITHUB_API_URL` and any proxy on the way.",
        ) from error


def _retried(
    request: str, send: Callable[[], tuple[dict[str, Any], Any]], exists: Callable[[], object] = lambda: False
) -> tuple[dict[str, Any], Any]:
    """Send a request, and return its headers and body. Retry after an outage or a short rate limit."""
    pauses = iter(PAUSES)
    while True:
        try:
            return send()
        except GithubException as refusal:
            error = _api_error(code(request), refusal)
        # PyGithub raises the last three for a broken body, and for a redirect to another server.
        except (requests.RequestException, ValueError, RuntimeError, AssertionError) as failure:
            cause = f"GitHub gave no usable answer to {code(request)}."
            error = ApiError("github-unreachable", cause, "Check the network and `GITHUB_API_URL`.", str(failure))
        pause = next(pauses, None)
        if error.may_have_been_stored:
            time.sleep(pause or 0)
            if exists():
                return {}, None
        elif pause is not None and error.wait is not None and error.wait <= LONGEST_WAIT:
            print_notice(f"{error.cause} Waiting {error.wait:.0f} s.")
            time.sleep(error.wait)
        else:
            raise error
        if pause is None:
            raise error


def _api_error(request: str, refusal: GithubException) -> ApiError:
    status, message = refusal.status, _message(refusal.data)
    wait = _rate_limit_wait(status, refusal.headers or {}, message)
    if wait is not None:
        cure = f"Try again in {max(round(wait / 60), 1)} min. Requests with a token have a higher limit."
        error = ApiError("rate-limited", f"GitHub's rate limit stopped {request}.", cure, message)
    elif status == 401:
        cure = "Put a valid one in `GITHUB_TOKEN`, or log in again with `gh auth login`."
        error = ApiError("bad-token", "GitHub does not accept the token.", cure, message)
    elif status == 403:
        cure = (
            "Posting needs `pull-requests: write` and `statuses: write`, and a rerun needs `actions: write`."
            " A fork's workflow only ever gets a read-only token: `reviewbot init --forks` works around that."
        )
        error = ApiError("token-not-allowed", f"The token may not {request}.", cure, message)
    elif status == 404:
        cure = "Check the name and the number. A private repository needs a token with access to it."
        error = ApiError("github-not-found", f"GitHub found nothing for {request}.", cure, message)
    elif status >= 500:
        error = ApiError("github-down", f"GitHub kept answering {request} with {status}.", "Try again later.", message)
    else:
        error = ApiError(
            "github-refused", f"GitHub refused {request} ({status}).", "Its own message says why.", message
        )
    error.status, error.wait = status, wait
    return error


def _message(data: object) -> str:
    if not isinstance(data, dict):
        return ""
    details = [error.get("message", error) if isinstance(error, dict) else error for error in data.get("errors") or ()]
    return "\n".join(str(line) for line in (data.get("message"), *details) if line)


def _rate_limit_wait(status: int, headers: Mapping[str, str], message: str) -> float | None:
    """Return the seconds until a rate limit ends, or None if the refusal is not a rate limit."""
    limited = status == 429 or "rate limit" in message.lower()
    if not limited and not (status == 403 and "retry-after" in headers):
        return None
    with suppress(KeyError, ValueError):
        return max(int(headers["retry-after"]), 0)
    with suppress(KeyError, ValueError):
        if headers["x-ratelimit-remaining"] == "0":
            return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return LONGEST_WAIT
