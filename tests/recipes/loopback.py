"""A loopback HTTP server, and what the three mock services on it have in common."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

CONTENT = "SECRET-CONTENT"
KEY = "zq7x9-0123456789"
HANG_UP = -1
"""In place of a status: close the connection without a reply."""
NOW = datetime.now(UTC)


def ago(**span):
    return (NOW - timedelta(**span)).isoformat()


@dataclass
class Request:
    route: str
    lists: dict
    body: dict

    def get(self, name, default=None):
        return self.lists[name][0] if name in self.lists else self.body.get(name, default)


class Service:
    """Answers the read calls in `routes`. Anything else is a violation that fails the test."""

    credentials: tuple[str, str]
    routes: dict

    def __init__(self):
        self.page_size = 2
        self.requests = []
        self.violations = []
        self.fault = lambda request: None
        """The HTTP status to fail a request with, if any."""
        self.retry_after = "1"
        self.stuck_cursor = False

    def answer(self, request, headers):
        self.requests.append(request)
        try:
            route = self.routes[request.route]
            header, expected = self.credentials
            if status := self.fault(request) or (headers[header] != expected and 401):
                return status, {"message": f"{CONTENT} {KEY}"}
            return 200, route(request)
        except Exception as error:
            self.violations.append(f"{request.route}: {error!r}")
            return 400, {}

    def page(self, records, request):
        """Some records and the next cursor. The second page is empty but is not the last."""
        pages = [records[i : i + self.page_size] for i in range(0, len(records), self.page_size)]
        pages = [pages[0], [], *pages[1:]] if len(pages) > 1 else pages or [[]]
        index = int(request.get("cursor") or 0)
        if self.stuck_cursor:
            return pages[0], "0"
        return pages[index], str(index + 1) if index + 1 < len(pages) else None


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, service = urlsplit(self.path), self.server.service
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_json = body and "json" in self.headers["Content-Type"]
        request = Request(
            f"{self.command} {url.path}", parse_qs(url.query), json.loads(body) if is_json else {}
        )
        status, reply = service.answer(request, self.headers)
        if status == HANG_UP:
            return
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 429 and service.retry_after:
            self.send_header("Retry-After", service.retry_after)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    service: Service

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
