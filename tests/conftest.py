import os
import signal
from typing import NamedTuple

import pytest

from skillspec.cli import main
from tests import installing


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "repository" in item.fixturenames:
            # One worker builds and installs the package for all of these.
            item.add_marker(pytest.mark.installs)
            item.add_marker(pytest.mark.xdist_group("installs"))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """An empty home, for whatever looks for the clients' sessions."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "CURSOR_", "CLINE_", "OPENCODE_", "XDG_DATA")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `skillcheck` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        status = main([str(arg) for arg in args])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return installing.copy_as_repository(tmp_path_factory.mktemp("repository") / "skillspec")


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    return installing.build_wheel(repository, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The commands of an environment that has the wheel, and nothing of the checkout."""
    return installing.install(wheel, tmp_path_factory.mktemp("installed"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("SKILLSPEC_SLOW"):
        pytest.skip("set SKILLSPEC_SLOW=1 to run the slow tests")
