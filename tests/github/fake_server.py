"""The HTTP side of the fake GitHub: git's protocol, JSON, and faults on demand."""

import gzip
import json
import os
import re
import subprocess
import threading
from base64 import b64decode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class RefusalError(Exception):
    def __init__(self, status, message, errors=(), location=None):
        self.headers = {"Location": location} if location else {}
        self.status, self.body = status, {"message": message, **({"errors": list(errors)} if errors else {})}


@dataclass
class ServerFault:
    request: str  # a pattern for "VERB path"
    status: int | None  # None drops the connection
    times: float = 1
    stored: bool = False  # the request takes effect all the same
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def serve(self):
        hub, url = self.server.hub, urlsplit(self.path)
        request, body = f"{self.command} {url.path}", self.rfile.read(int(self.headers.get("Content-Length", 0)))
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        token = b64decode(token).decode().partition(":")[2] if scheme == "Basic" else token
        hub.requests.append((request, token))
        fault = next((fault for fault in hub.faults if fault.times and re.search(fault.request, request)), None)
        if not fault or fault.stored:
            answer = (
                self.api(hub, url, body, token) if url.path.startswith("/api/") else self.git(hub, url, body, token)
            )
        if fault:
            fault.times -= 1
            answer = fault.status, fault.headers, json.dumps({"message": fault.message}).encode()
        status, headers, content = answer
        if status:
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = serve

    def api(self, hub, url, body, token):
        query, headers = dict(parse_qsl(url.query)), {"Content-Type": "application/json"}
        try:
            status, answer = hub.answer(self.command, url.path, query, json.loads(body or "{}"), token)
        except RefusalError as refusal:
            status, answer = refusal.status, refusal.body
            headers |= refusal.headers
        if isinstance(answer, list):
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            if len(answer) > size * page:
                by_id = url.path.replace(f"/repos/{hub.name}/", "/repositories/1/")
                headers["Link"] = f'<{hub.web}{by_id}?per_page={size}&page={page + 1}>; rel="next"'
            answer = answer[size * (page - 1) : size * page]
        return status, headers, json.dumps(answer).encode()

    def git(self, hub, url, body, token):
        if (token or hub.private) and token not in hub.tokens:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b""
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(hub.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, content


def start(hub):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub = hub
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server
