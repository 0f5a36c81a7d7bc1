import json
import sys
import zipfile

import pytest

from tests.installing import ROOT, SOURCE_FOLDERS, git, install, run
from tests.shared_data import DATA, needs_data
from tests.traces import save


@pytest.fixture(scope="module", params=["wheel", "git"])
def commands(request, repository, installed, tmp_path_factory):
    return (
        installed if request.param == "wheel" else install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("git"))
    )


def failed_rules(commands, trace, *args):
    done = run(commands / "skillcheck", trace, "--format", "json", *args, cwd=commands, check=False)
    assert (done.returncode, done.stderr) == (1, "")
    return {finding["rule"] for finding in json.loads(done.stdout)["traces"][0]["findings"]}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_wheel_holds_the_whole_tree(repository, wheel):
    tracked = git("ls-files", *SOURCE_FOLDERS, cwd=repository).stdout.splitlines()
    files = [name for name in tracked if not (repository / name).is_symlink()]
    expected = {name if name.startswith("skillspec/") else f"skillspec/{name}" for name in files}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_an_installed_copy_checks_a_transcript_against_a_skill(commands, repository, tmp_path):
    call = {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": {}}
    row = {"type": "assistant", "sessionId": "s", "uuid": "u", "message": {"id": "m", "content": [call]}}
    transcript = save(tmp_path / "session.jsonl", [row])
    skill = repository / "skillspec" / "autoresearch"
    assert failed_rules(commands, transcript, "--skill", "autoresearch") == {"zero-interaction"}
    assert failed_rules(commands, transcript, "--skill", skill) == {"zero-interaction"}


@needs_data
def test_an_installed_copy_checks_a_real_transcript(commands):
    transcript = DATA / "traces/claude-code/compaction_long.jsonl"
    assert failed_rules(commands, transcript, "--skill", "autoresearch") >= {"round-cap", "file-lines"}


def test_an_installed_copy_has_the_examples(commands, tmp_path):
    run(commands / "skillcheck", "example", "shop", cwd=tmp_path)
    run(sys.executable, "-m", "skillspec", "example", tmp_path / "from-the-tree", cwd=ROOT)
    assert contents(tmp_path / "shop") == contents(tmp_path / "from-the-tree")

    done = run(commands / "skillcheck", "sessions/fix-rounding.jsonl", cwd=tmp_path / "shop", check=False)
    assert done.returncode == 1
    assert "Run `pytest` before each commit." in done.stdout
    run(commands / "skillcheck", "research-run.jsonl", "--require", "all", cwd=tmp_path / "shop")
