import json
import shutil
from pathlib import Path

import pytest

KEYS = ["fisher1938", "durstenfeld1964", "efron1979", "knuth1997", "matsumoto1998"]


class Paper:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def append(self, name, text):
        self.write(name, (self.folder / name).read_text(encoding="utf-8") + text + "\n")

    def replace(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def cite(self, *statuses):
        """Stand in for a `cite` report: these statuses first, and the rest verified."""
        entries = [
            {"key": key, "status": each} for key, each in zip(KEYS, [*statuses, *["verified"] * 5], strict=False)
        ]
        self.write("citations.json", json.dumps({"version": 1, "entries": entries}))

    def review(self, **fields):
        self.append("reviews.jsonl", json.dumps(fields))

    def experiment(self, **fields):
        record = json.loads((self.folder / "experiments.jsonl").read_text())
        self.write("experiments.jsonl", json.dumps(record | fields))


@pytest.fixture
def paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paper = Paper(Path(shutil.copytree(Path(__file__).with_name("sample"), "paper")))
    paper.cite()
    paper.write("reviews.jsonl", '{"score": 6.5}\n')
    return paper
