"""Load the vectors, lay one out as files, and compare a JSON report with what it expects."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple


class Vector(NamedTuple):
    """One case, as vector.schema.json describes it."""

    id: str
    spec: dict[str, Any]
    files: dict[str, Any]
    target: str
    status: int
    expect: dict[str, dict[str, Any]]
    basis: str

    @property
    def topic(self) -> str:
        return self.id.partition("/")[0]

    def write(self, folder: Path) -> tuple[Path, Path]:
        """Returns the paths of the trace and of the spec."""
        for name, content in {**self.files, "spec.json": json.dumps(self.spec, indent=2) + "\n"}.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_text(content).encode())
        return folder / self.target, folder / "spec.json"

    def differences(self, status: int, report: Any) -> list[str]:
        """How an exit status and a decoded report depart from the vector. Empty if they conform."""
        found = [] if status == self.status else [f"exit status: expected {self.status}, got {status}"]
        match report:
            case {"version": 1, "traces": [{"rules": dict(rules), "findings": list(findings)}]} if all(
                isinstance(finding, dict) for finding in findings
            ):
                for rule, expected in self.expect.items():
                    own = [finding for finding in findings if finding.get("rule") == rule]
                    found += [f"{rule}: {text}" for text in _rule_differences(expected, rules.get(rule), own)]
            case _:
                found.append("the report needs `version` 1, and one entry in `traces` with `rules` and `findings`")
        return found


def documents() -> dict[str, Any]:
    """The decoded vector files, by topic."""
    entries = sorted((files("skillspec.conformance") / "vectors").iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".json"): json.loads(entry.read_bytes())
        for entry in entries
        if entry.name.endswith(".json")
    }


def load_vectors() -> list[Vector]:
    return [_vector(case, document) for document in documents().values() for case in document["vectors"]]


def _vector(case: dict[str, Any], document: dict[str, Any]) -> Vector:
    rules = case["rules"] if "rules" in case else document["rules"]
    spec = {"version": 1, "name": "conformance", "rules": rules, "unchecked": []}
    if "events" in case:
        spec["events"] = case["events"]
    if "files" in case:
        target, contents = "task", {f"task/{name}": content for name, content in case["files"].items()}
    else:
        target, contents = "trace.jsonl", {"trace.jsonl": case["trace"]}
    return Vector(case["id"], spec, contents, target, case["status"], case["expect"], case.get("basis", "design"))


def _text(content: str | list[Any]) -> str:
    if isinstance(content, str):
        return content
    return "".join(line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) + "\n" for line in content)


def _rule_differences(expected: dict[str, Any], result: Any, findings: list[dict[str, Any]]) -> list[str]:
    if not isinstance(result, dict):
        return ["missing from the report"]
    found = []
    if result.get("verdict") != expected["verdict"]:
        found.append(f"expected {expected['verdict']}, got {result.get('verdict')}")
    elif "exercised" in expected:
        checked = result.get("checked")
        if type(checked) is not int or checked < 0 or (checked > 0) != expected["exercised"]:
            found.append(f"expected `checked` {'above 0' if expected['exercised'] else 'to be 0'}, got {checked!r}")
    wanted = expected.get("findings", [])
    # A state file as a whole has no line that implementations could agree on.
    with_lines = all("line" in finding for finding in wanted)
    if _places(wanted, with_lines) != _places(findings, with_lines):
        found.append(f"expected {_places(wanted, with_lines)}; got {_places(findings, with_lines)}")
    return found


def _places(findings: list[dict[str, Any]], with_lines: bool) -> str:
    places = (f"{each.get('severity')}" + (f" at line {each.get('line')!r}" if with_lines else "") for each in findings)
    return ", ".join(sorted(places, key=lambda place: (len(place), place))) or "no finding"
