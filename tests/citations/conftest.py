import json
import socket
import threading
from pathlib import Path

import pytest

from skillspec.citations import transport
from tests.citations.server import SERVICES, Server


class FakeClock:
    time = 1_000_000.0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch, tmp_path):
    """A test that fell back to a default URL fails here, before any name is looked up."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("SKILLSPEC_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("OPENALEX_API_KEY", "SEMANTIC_SCHOLAR_API_KEY", "SKILLSPEC_MAILTO"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(transport, "Clock", lambda: clock)
    with Server(clock) as running:
        for service in SERVICES:
            monkeypatch.setenv(f"SKILLSPEC_{service.upper()}_URL", running.url(service))
        threading.Thread(target=running.serve_forever, args=(0.005,), daemon=True).start()
        yield running
        running.closing.set()
        running.shutdown()


@pytest.fixture
def cite(cli, server):
    """The entries of the JSON report for a file, or for BibTeX text."""

    def run(bib, *options):
        if isinstance(bib, str):
            Path("refs.bib").write_text(bib, encoding="utf-8")
            bib = "refs.bib"
        status, out, err = cli("cite", bib, "--format", "json", *options)
        assert status in (0, 1, 3), err
        return json.loads(out)["entries"]

    return run
