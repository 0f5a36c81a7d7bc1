"""What is kept between calls."""

import json
import os
import subprocess
import sys

import pytest

from skillspec.core import cache as cache_module
from skillspec.readers.claude.transcript import Transcript
from tests.hook.sessions import lines, start_hook
from tests.readers.claude.transcripts import exchange, save, user

ONE_SEARCH = "- {id: few, limit: {count: {tool: WebSearch}, max: 1}}"


@pytest.fixture
def searched(session):
    session.rules(ONE_SEARCH)
    session.append(*exchange("a", "WebSearch", {}))
    assert session.ask("WebSearch", {})
    return session


@pytest.fixture
def lines_read(monkeypatch):
    read, feed = [], Transcript.feed
    monkeypatch.setattr(Transcript, "feed", lambda self, line, *rest: read.append(line) or feed(self, line, *rest))
    return read


def test_only_new_rows_are_read_and_the_skill_is_not_compiled_again(searched, lines_read, monkeypatch):
    monkeypatch.delattr("skillspec.compiler.compiling.compile_skill")
    searched.append(user("More."))
    assert searched.ask("WebSearch", {})
    assert lines_read == [4]


def test_a_half_written_line_waits_for_its_end(session):
    session.rules(ONE_SEARCH)
    text = session.transcript.read_text() + "".join(json.dumps(row) + "\n" for row in exchange("a", "WebSearch", {}))
    for end in (text.index("WebSearch"), -5, None):
        session.transcript.write_text(text[:end])
        assert session.ask("Glob", {}) is None
    assert "number 2" in session.ask("WebSearch", {})


@pytest.mark.parametrize("rows", [[], [user("Count the pears."), *exchange("a", "WebSeerch", {}), user("More.")]])
def test_a_transcript_that_shrank_or_was_replaced_is_read_again(searched, rows):
    save(searched.transcript, rows)
    assert searched.ask("WebSearch", {}) is None


def test_a_changed_skill_takes_effect(searched):
    searched.rules(ONE_SEARCH.replace("1", "5"))
    assert searched.ask("WebSearch", {}) is None
    (searched.folder / "skillspec.yaml").write_text("- {id: no-glob, forbid: {tool: Glob}}")
    assert "no-glob" in searched.ask("Glob", {})


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"few", b"wef")]
)
def test_corrupt_state_is_rebuilt(searched, cache, damage):
    for path in cache.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert "few" in searched.ask("WebSearch", {})


@pytest.mark.parametrize("shared", ["folder", "files"])
def test_state_that_others_could_write_is_not_loaded(searched, cache, lines_read, shared):
    assert cache.stat().st_mode & 0o777 == 0o700
    for path in [cache] if shared == "folder" else cache.iterdir():
        path.chmod(0o777)
    assert searched.ask("WebSearch", {})
    assert lines_read == [1, 2, 3]


def test_state_that_other_code_wrote_is_not_loaded(searched, lines_read, monkeypatch, tmp_path):
    module = tmp_path / "package" / "rules" / "new.py"
    module.parent.mkdir(parents=True)
    monkeypatch.setattr(cache_module, "_PACKAGE", str(module.parents[1]))
    monkeypatch.setattr(cache_module, "_code_stamp", cache_module._code_stamp.__wrapped__)
    searched.ask("Glob", {})
    lines_read.clear()
    module.touch()
    assert searched.ask("WebSearch", {})
    assert lines_read == [1, 2, 3]


def test_old_entries_are_pruned(searched, cache):
    old = set(cache.iterdir())
    for path in old:
        os.utime(path, (0, 0))
    searched.options = ["--skill", "autoresearch"]
    searched.ask("Glob", {})
    assert set(cache.iterdir()).isdisjoint(old)


def test_parallel_calls_share_one_limit(session):
    session.rules(ONE_SEARCH.replace("1", "2"))
    hooks = [start_hook(session.folder, *session.options) for _ in range(4)]
    for id, hook in enumerate(hooks):
        with hook.stdin:
            hook.stdin.write(session.request("PreToolUse", tool_name="WebSearch", tool_input={}, tool_use_id=str(id)))
    replies = []
    for hook in hooks:
        with hook:
            replies.append(hook.stdout.read())
    assert (replies.count(""), {hook.returncode for hook in hooks}) == (2, {0})


@pytest.mark.parametrize("text", [None, "", "not json\n\0\0\n", '{"a":' * 500 + "\n"], ids=range(4))
def test_the_call_is_judged_whatever_the_transcript(session, text):
    session.transcript.unlink() if text is None else session.transcript.write_text(text)
    assert "301 lines" in session.ask("Write", {"file_path": "a.py", "content": lines(301)})
    assert "301 lines" in session.ask("Write", {"file_path": "a.py", "content": lines(301)}, transcript_path=None)
    assert session.ask("Bash", {"command": "ls"}) is None


def test_a_row_that_comes_again_long_after_counts_once(session):
    session.rules(ONE_SEARCH.replace("1", "2"))
    search = exchange("a", "WebSearch", {})
    session.append(*search, *(row for number in range(600) for row in exchange(f"g{number}", "Glob", {})))
    assert session.ask("Glob", {}) is None
    session.append(*search, *exchange("b", "WebSearch", {}))
    assert "number 3" in session.ask("WebSearch", {})


def test_a_later_call_loads_only_what_it_uses(session):
    session.rules("- {id: no-print, forbid: {event: file_write, added: {regex: 'print'}}}")
    code = "import sys; from skillspec.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"

    def ask(tool, **args):
        request = session.request("PreToolUse", tool_name=tool, tool_input=args)
        command = [sys.executable, "-c", code, "hook", *session.options]
        done = subprocess.run(command, input=request, cwd=session.folder, capture_output=True, text=True)
        return done.stdout, set(done.stderr.split())

    session.append(*exchange("a", "Glob", {}))
    unused = {"regex", "yaml", "mistletoe", "dataclasses", "skillspec.rules.language.decoding"}
    assert unused <= ask("Glob")[1]
    reply, loaded = ask("Glob")
    assert (reply, loaded & {*unused, "skillspec.rules.conduct.loop"}) == ("", set())
    assert "no-print" in ask("Write", file_path="a.py", content="print(1)")[0]
