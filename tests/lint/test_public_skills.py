import json
import tarfile
from collections import Counter

import pytest

from skillspec.lint import lint_paths
from tests.shared_data import DATA, needs_data

pytestmark = needs_data


def unpack(name, folder):
    with tarfile.open(DATA / "skills" / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / name


def outcome(folder, fix=False):
    severities = {finding.severity for finding in lint_paths([folder], fix=fix).findings}
    return "error" if "error" in severities else "warn" if "warning" in severities else "pass"


def test_cases_from_bug_reports(tmp_path):
    root = unpack("cases", tmp_path)
    cases = json.loads((root / "EXPECTED.json").read_text(encoding="utf-8"))
    assert [outcome(root / case["skill_dir"]) for case in cases] == [case["expect"] for case in cases]
    fixable = [case for case in cases if "fix by" in case["right_behaviour"]]
    assert [outcome(root / case["skill_dir"], fix=True) for case in fixable] == ["pass"] * 4


@pytest.mark.slow
def test_the_corpus(tmp_path):
    linted = lint_paths([unpack("corpus", tmp_path)])
    errors = Counter(finding.rule for finding in linted.findings if finding.severity == "error")
    assert (len(linted.files), errors) == (335, {"name-mismatch": 41})


def test_the_canonical_protocol_has_two_pivot_thresholds():
    findings = lint_paths([DATA / "skills/protocol/canonical"], select=["contradictory-threshold"]).findings
    assert [(finding.line, finding.source.line) for finding in findings] == [(64, 78)]
