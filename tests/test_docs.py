import re
import subprocess
import sys
from types import ModuleType

import pytest

from skillspec.readers import formats
from tests.manual.pages import DOCS, README


def test_generated_pages_are_current():
    done = subprocess.run([sys.executable, DOCS / "generate.py", "--check"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1", "", page.read_text(encoding="utf-8"))


def exists(file, anchor):
    if not (anchor and file.exists()):
        return file.exists()
    headings = re.findall(r"(?m)^#+ (.*)", prose(file))
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page", [README, DOCS.parent / "conformance/README.md", *sorted(DOCS.rglob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [(path, anchor) for path, anchor in links if not exists(page.parent / (path or page.name), anchor)] == []


def test_the_index_lists_every_page():
    listed = set(re.findall(r"\]\(([\w/-]+\.md)", prose(DOCS / "README.md")))
    assert listed == {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")} - {"README.md"}


def test_the_architecture_page_names_real_files():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", prose(DOCS / "development/architecture.md"))
    tracked = subprocess.run(["git", "ls-files"], cwd=README.parent, capture_output=True, text=True, check=True).stdout
    assert [name for name in names if name not in tracked and "acme" not in name] == []


def test_the_example_reader_works(cli, tmp_path, monkeypatch):
    page = (DOCS / "development/architecture.md").read_text(encoding="utf-8")
    reader = ModuleType("skillspec.readers.acme.reader")
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], vars(reader))
    monkeypatch.setitem(sys.modules, reader.__name__, reader)
    row = eval(re.search(r"`(Format\(.*\))`", page)[1], {"Format": formats.Format})
    monkeypatch.setattr(formats, "FORMATS", (row, *formats.FORMATS))
    (tmp_path / "run.jsonl").write_text('{"acme": 1, "run": "git push --force", "exit": 0}\n')
    (tmp_path / "SKILL.md").write_text("Never run `git push --force`.\n")
    assert "run.jsonl:1: error never-git-push-force" in cli("run.jsonl", "--skill", "SKILL.md").out
