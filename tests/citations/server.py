"""A loopback stand-in for the five services, which can also throttle, hang and lie."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

SERVICES = ("crossref", "datacite", "arxiv", "openalex", "semantic_scholar")
BOT_WALL = (200, "<!doctype html><html><title>Are you a bot?</title></html>")


class Request(NamedTuple):
    service: str
    path: str
    query: dict
    headers: dict
    time: float


def paper(title, authors="Ada Lind", venue="Example Journal", year=2020, doi=None, **more):
    """A Crossref record."""
    names = [name.split(" ", 1) for name in authors.split(", ")]
    return {
        "DOI": doi or "10.5555/" + title.lower().replace(" ", "-"),
        "title": [title],
        "author": [{"given": given, "family": family} for given, family in names],
        "container-title": [venue],
        "issued": {"date-parts": [[year]]},
        **more,
    }


def preprint(identifier, title, year=2024, author="Ada Lind"):
    return (
        f"<entry><id>http://arxiv.org/abs/{identifier}</id><title>{title}</title>"
        f"<published>{year}-01-02T00:00:00Z</published><author><name>{author}</name></author></entry>"
    )


def feed(*entries):
    return 200, f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>'


class Server(ThreadingHTTPServer):
    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), Handler)
        self.clock = clock
        self.papers = []
        self.preprints = []
        self.replies = {}  # By service: a reply, "hang", "drop", or a function of the request that may give one.
        self.requests = []
        self.closing = threading.Event()

    def url(self, service):
        return f"http://127.0.0.1:{self.server_port}/{service}"

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def reply(self, request):
        self.requests.append(request)
        special = self.replies.get(request.service)
        return (special(request) if callable(special) else special) or self.usual_reply(request)

    def usual_reply(self, request):
        """Like the real ones, a search gives whatever there is, related or not."""
        match request.service, request.path:
            case "crossref", "/works":
                return 200, {"message": {"items": self.papers}}
            case "crossref", path:
                found = [each for each in self.papers if path == f"/works/{each['DOI']}"]
                return (200, {"message": found[0]}) if found else (404, "Resource not found.")
            case "datacite", "/dois":
                return 200, {"data": []}
            case "datacite", _:
                return 404, {"errors": [{"status": "404"}]}
            case "arxiv", _:
                return feed(*self.preprints)
            case "openalex", "/works":
                return 200, {"meta": {}, "results": []}
            case "openalex", _:
                return 404, "<html>Not Found</html>"
        return 404, {"error": "Title match not found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        service, slash, path = url.path[1:].partition("/")
        query = dict(parse_qsl(url.query))
        reply = self.server.reply(
            Request(service, unquote(slash + path), query, dict(self.headers), self.server.clock.now())
        )
        if reply == "hang":
            self.server.closing.wait()
        if reply in ("hang", "drop"):
            return
        status, body, *headers = reply
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
