"""A GitHub with one repository and one pull request, which remembers what is posted and keeps GitHub's rules."""

import itertools
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlencode

from tests.github.fake_server import RefusalError, ServerFault, start
from tests.support import Repo

NUMBER = 7
BOT = "github-actions[bot]"
WRITE, READ, ALL = "write-token-0123456789", "read-token-0123456789", "all-token-0123456789"


@dataclass
class Token:
    login: str
    writes: tuple = ()


class FakeGitHub:
    name = "acme/shop"

    def __init__(self, root):
        self.root, self.private = root, False
        self.author = Repo(root / "author")
        self.bare = root / f"{self.name}.git"
        self.author.git("init", "-q", "--bare", "--template=", "-b", "main", str(self.bare))
        self.tokens = {
            READ: Token(BOT),
            WRITE: Token(BOT, ("pull-requests", "statuses")),
            ALL: Token(BOT, ("pull-requests", "statuses", "contents", "actions")),
        }
        self.permissions = {"maintainer": "write", "visitor": "read"}
        self.pull, self.pending_review = None, False
        self.comments, self.inline, self.reviews, self.statuses, self.runs, self.reactions = [], [], [], [], [], []
        self.requests, self.faults, self.ids = [], [], itertools.count(3_000_000_000)
        self.old_names, self.editors = [], {}
        self.server = start(self)
        self.web = f"http://127.0.0.1:{self.server.server_port}"
        self.api, self.clone_url = f"{self.web}/api/v3", f"{self.web}/{self.name}.git"

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def fail(self, *args, **options):
        self.faults.append(ServerFault(*args, **options))

    def open_pull(self, base, head, title="feat: change", fork=False):
        self.author.change(base, head, "Work in progress")
        self.pull = {
            "number": NUMBER,
            "title": title,
            "body": None,
            "labels": [],
            "html_url": f"{self.web}/{self.name}/pull/{NUMBER}",
            "user": {"login": "visitor"},
            "base": {
                "ref": "main",
                "sha": self.author.git("rev-parse", "main"),
                "repo": {"full_name": self.name, "clone_url": self.clone_url},
            },
            "head": {"ref": "pr", "repo": {"full_name": "visitor/shop" if fork else self.name}},
        }
        return self.push()

    def push(self, files=None):
        """Publish the author's two branches. As on GitHub, `base.sha` is left behind."""
        if files is not None:
            self.author.commit(files)
        self.author.git("push", "-qf", str(self.bare), "main", f"pr:refs/pull/{NUMBER}/head")
        self.head = self.pull["head"]["sha"] = self.author.git("rev-parse", "pr")
        return self.head

    def on_main(self, *git, files=None):
        self.author.git("checkout", "-q", "main")
        if git:
            self.author.git(*git)
        commit = self.author.commit(files) if files is not None else self.author.git("rev-parse", "main")
        self.author.git("checkout", "-q", "pr")
        self.push()
        return commit

    def clone(self, folder, *options):
        """A user's checkout of main."""
        checkout = Repo(folder)
        checkout.git("remote", "add", "origin", self.clone_url)
        checkout.git("fetch", "-q", *options, f"file://{self.bare}", "main:refs/remotes/origin/main")
        checkout.git("reset", "-q", "--hard", "origin/main")
        return checkout

    def comment(self, body, login=BOT):
        self.comments.append(self._written(body, login))
        return self.comments[-1]

    def thread(self, body, login=BOT, **place):
        link = {"pull_request_url": f"{self.api}/repos/{self.name}/pulls/{NUMBER}"}
        self.inline.append({**self._written(body, login), **link, "resolved": False, **place})
        return self.inline[-1]

    def reply(self, root, body, login):
        return self.thread(body, login, in_reply_to_id=root["id"])

    def edit(self, comment, body, login):
        """Edit a comment. As on GitHub, its `user` stays, and only GraphQL tells who did it."""
        comment.update(body=body, updated_at=self.now())
        self.editors[comment["id"]] = login
        return comment

    def now(self):
        return f"{datetime.fromtimestamp(next(self.ids), UTC):%Y-%m-%dT%H:%M:%SZ}"

    def _written(self, body, login):
        number = next(self.ids)
        names = {"id": number, "node_id": f"node-{number}", "html_url": f"{self.web}/c/{number}"}
        return {**names, "body": body, "user": {"login": login} if login else None, "updated_at": self.now()}

    def add_run(self, **fields):
        head = {"head_sha": self.head, "head_branch": "pr", "head_repository": self.pull["head"]["repo"]}
        done = {"event": "pull_request", "status": "completed", "conclusion": "failure", "run_attempt": 1}
        self.runs.append({"id": next(self.ids), "run_started_at": self.now(), **head, **done, **fields})
        return self.runs[-1]

    def writes(self):
        return [request for request, _ in self.requests if re.match("(POST|PATCH) /api/v3", request)]

    def answer(self, verb, path, query, body, token):
        if token and token not in self.tokens:
            raise RefusalError(401, "Bad credentials")
        self.caller = self.tokens.get(token)
        if path == "/api/graphql" and self.caller:
            return 200, self._graphql(body["query"], body["variables"])
        if not self.caller and verb != "GET":
            raise RefusalError(401, "Requires authentication")
        for old in self.old_names:
            if path.startswith(f"/api/v3/repos/{old}/"):
                moved = path.replace(f"/repos/{old}/", "/repositories/1/") + (f"?{urlencode(query)}" if query else "")
                raise RefusalError(301 if verb == "GET" else 307, "Moved Permanently", location=self.web + moved)
        found = re.fullmatch(f"/api/v3/(?:repos/{self.name}|repositories/1)/(.*)", path)
        routes = self._routes(query, body) if found and self.pull and (self.caller or not self.private) else ()
        for pattern, needs, status, respond in routes:
            if route := re.fullmatch(pattern, f"{verb} {found[1]}"):
                if needs and needs not in self.caller.writes:
                    raise RefusalError(403, "Resource not accessible by integration")
                return status, respond(*route.groups())
        raise RefusalError(404, "Not Found")

    def _routes(self, query, body):
        pulls, issue, pull = "pull-requests", f"issues/{NUMBER}", f"pulls/{NUMBER}"
        return (
            (f"GET {pull}", None, 200, lambda: self.pull),
            (f"GET {pull}/files", None, 200, lambda: [{"filename": k, "patch": v} for k, v in self.patches().items()]),
            (f"GET {pull}/comments", None, 200, lambda: self.inline),
            (f"POST {pull}/reviews", pulls, 200, lambda: self._review(body)),
            (r"PATCH pulls/comments/(\d+)", pulls, 200, lambda id: self._patch(self.inline, id, body)),
            (f"GET {issue}/comments", None, 200, lambda: self.comments),
            (f"POST {issue}/comments", pulls, 201, lambda: self.comment(_text(body), self.caller.login)),
            (r"PATCH issues/comments/(\d+)", pulls, 200, lambda id: self._patch(self.comments, id, body)),
            (r"POST (issues|pulls)/comments/(\d+)/reactions", pulls, 201, lambda *at: self._react(*at, body)),
            (r"GET commits/(\w+)/statuses", None, 200, lambda sha: [s for s in self.statuses[::-1] if s["sha"] == sha]),
            (r"POST statuses/(\w+)", "statuses", 201, lambda sha: self._status(sha, body)),
            (r"GET collaborators/(.+)/permission", None, 200, self._permission),
            (r"GET actions/workflows/reviewbot.yml/runs", None, 200, lambda: self._runs(query)),
            (r"GET actions/runs/(\d+)", None, 200, self._run),
            (r"POST actions/runs/(\d+)/rerun", "actions", 201, self._rerun),
        )

    def patches(self):
        names = self.author.git("diff", "--name-only", "-z", "main...pr").strip("\0").split("\0")
        return {name: "@@" + self.author.git("diff", "main...pr", "--", name).partition("\n@@")[2] for name in names}

    def _review(self, body):
        if self.pending_review:
            raise RefusalError(422, "Unprocessable Entity", ["User can only have one pending review per pull request"])
        if body.get("event") != "COMMENT" or body.get("commit_id") != self.head:
            raise RefusalError(422, "Unprocessable Entity", ["The fake takes only a COMMENT on the head"])
        patches, text = self.patches(), _text(body)
        for comment in body["comments"]:
            _text(comment)
            if not _is_in_one_hunk(comment, patches.get(comment["path"], "")):
                raise RefusalError(422, "Unprocessable Entity", ["Line could not be resolved"])
        self.reviews.append(text)
        for comment in body["comments"]:
            self.thread(login=self.caller.login, **comment)
        return {"id": next(self.ids)}

    def _patch(self, comments, id, body):
        return self.edit(_by_id(comments, id), _text(body), self.caller.login)

    def _react(self, kind, id, body):
        _by_id(self.comments if kind == "issues" else self.inline, id)
        self.reactions.append(body["content"])

    def _status(self, sha, body):
        description = body["description"]
        if len(description) > 140 or max(description) > "\uffff":
            raise RefusalError(422, "Validation Failed")
        if body["state"] not in ("error", "failure", "pending", "success"):
            raise RefusalError(422, "Validation Failed")
        self.statuses.append({**body, "sha": sha})
        return body

    def _permission(self, login):
        if login not in self.permissions:
            raise RefusalError(404, f"{login} is not a user")
        return {"permission": self.permissions[login]}

    def _runs(self, query):
        wanted = query["event"], query["head_sha"]
        runs = [run for run in self.runs if (run["event"], run["head_sha"]) == wanted]
        return {"workflow_runs": [self._run(run["id"]) for run in runs]}

    def _run(self, id):
        """A run in progress ends once it has been seen."""
        run = _by_id(self.runs, id)
        seen, run["status"] = dict(run), "completed"
        return seen

    def _rerun(self, id):
        run = _by_id(self.runs, id)
        if run["status"] != "completed":
            raise RefusalError(403, "This workflow is already running")
        run.update(status="in_progress", run_attempt=run["run_attempt"] + 1, run_started_at=self.now())
        return {}

    def _graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": self.caller.login}}}
        if "lastEditedAt" in query:
            assert len(variables["ids"]) <= 100
            return {"data": {"nodes": [self._node(int(id.removeprefix("node-"))) for id in variables["ids"]]}}
        if change := re.search(r"\b(un)?resolveReviewThread\b", query):
            if "contents" not in self.caller.writes:
                return {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}
            _by_id(self.inline, variables["thread"].removeprefix("thread-"))["resolved"] = not change[1]
            return {"data": {change[0]: {"thread": {"isResolved": not change[1]}}}}
        first, roots = int(variables["after"] or 0), [root for root in self.inline if "in_reply_to_id" not in root]
        nodes = [
            {
                "id": f"thread-{comment['id']}",
                "isResolved": comment["resolved"],
                "comments": {"nodes": [{"fullDatabaseId": str(comment["id"])}]},
            }
            for comment in roots[first : first + 100]
        ]
        more = {"hasNextPage": first + 100 < len(roots), "endCursor": str(first + 100)}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": {"pageInfo": more, "nodes": nodes}}}}}

    def _node(self, id):
        comment = _by_id(self.comments + self.inline, id)
        logins = {"author": comment["user"]["login"], "editor": self.editors.get(id)}
        actors = {role: login and {"login": login.removesuffix("[bot]")} for role, login in logins.items()}
        return {**actors, "lastEditedAt": comment["updated_at"] if id in self.editors else None}


def _by_id(records, id):
    return next(record for record in records if record["id"] == int(id))


def _text(body):
    if not 0 < len(body.get("body", "").encode()) <= 65_536:
        raise RefusalError(422, "Validation Failed", [{"message": "Body is empty or too long"}])
    return body["body"]


def _is_in_one_hunk(comment, patch):
    last, first = comment["line"], comment.get("start_line")
    if "subject_type" in comment or comment["side"] != "RIGHT" or (first is not None and first >= last):
        return False
    ranges = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch, re.MULTILINE)
    return any(int(start) <= (first or last) and last < int(start) + int(size or 1) for start, size in ranges)
