"""The schemas, built from the types. `python -m skillspec.schemas.generate` rewrites the files."""

import json
from pathlib import Path
from typing import Any

import msgspec

from skillspec.audit.report import AuditReport
from skillspec.core.events import EVENT_TYPES, TRACE_VERSION, Event
from skillspec.core.report import REPORT_VERSION, Report
from skillspec.core.spec import SPEC_VERSION, Spec
from skillspec.reference_impl.state import files as state_files
from skillspec.rules import BUILT_IN, built_in
from skillspec.rules.language.form import KINDS, LongForm, Shorthand

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_MATCHER: Schema = {"$ref": "#/$defs/Matcher"}
_NULL: Schema = {"type": "null"}


def event_schema() -> Schema:
    common = _definition(Event)["properties"]
    common["event"] = {"type": "string", "minLength": 1}
    common["ts"] = {"anyOf": [{"type": "string", "format": "date-time"}, {"type": ["number", "null"]}]}
    cases = []
    for name, cls in EVENT_TYPES.items():
        own = _definition(cls)
        required = [field for field in own["required"] if field != "event"]
        fields = {
            field: shape for field, shape in own["properties"].items() if field not in common or field in required
        }
        if name == "trace_start":
            fields["version"] = {"const": TRACE_VERSION}
        if fields:
            when: Schema = {"properties": {"event": {"const": name}}, "required": ["event"]}
            if name == "decision":  # Any other event of this name is the user's own.
                when["properties"] |= {"decision": fields["decision"], "attempt": {"not": _NULL}}
                when["required"] += ["decision", "attempt"]
            cases.append({"if": when, "then": {"properties": fields, "required": required}})
    return {
        "$schema": _DIALECT,
        "title": "skillspec event",
        "description": "One line of a native trace. Other fields and other event names are allowed. Null is absent.",
        "type": "object",
        "properties": common,
        "required": ["event"],
        "allOf": cases,
    }


def spec_schema() -> Schema:
    schema = _document(Spec, "skillspec spec", SPEC_VERSION)
    is_protocol = {"kind": {"const": "protocol"}}
    schema["$defs"]["Rule"]["allOf"] = [
        {"if": {"properties": is_protocol}, "then": {"properties": {"id": {"enum": list(BUILT_IN)}}}},
        *(
            {
                "if": {"properties": {**is_protocol, "id": {"const": name}}},
                "then": {"properties": {"params": _definition(built_in(name).Params)}},
            }
            for name in BUILT_IN
        ),
        *(
            {"if": {"properties": {"kind": {"const": kind}}}, "then": {"properties": {"params": _params(shape)}}}
            for kind, shape in KINDS.items()
        ),
    ]
    schema["$defs"]["Rule"]["properties"]["unless"] = {"anyOf": [_MATCHER, _NULL], "default": None}
    schema["$defs"]["EventMapping"]["properties"]["when"] = _MATCHER
    schema["$defs"]["Matcher"] = {
        "description": "A mapping of fields, all of which must match, or a list of matchers, any of which may.",
        "anyOf": [{"type": "object", "minProperties": 1}, {"type": "array", "items": _MATCHER, "minItems": 1}],
    }
    return schema


def _params(shape: type[Shorthand]) -> Schema:
    """The parameters of one kind of rule. The type leaves some checks to its own code, so they are added here."""
    schema = _definition(shape)
    fields = schema["properties"]
    fields["per"] = {"anyOf": [{"enum": fields["per"]["enum"]}, _NULL], "default": "task"}
    fields["by"] = {"anyOf": [*fields["by"]["anyOf"], _NULL], "default": None}
    if "within" in fields:
        fields["within"] = {"type": ["string", "null"], "description": "A time with its unit, such as 1h30m."}
    if shape is LongForm:
        fields["when"] = {"anyOf": [_MATCHER, {"const": "end"}]}
        schema["oneOf"] = [
            {"properties": {bound: {"type": "integer"}}, "required": [bound]} for bound in ("at_most", "at_least")
        ]
        schema["if"] = {"properties": {"within": {"type": "string"}}, "required": ["within"]}
        schema["then"] = {"properties": {"when": {"const": "end"}, "at_most": {"const": 0}}, "required": ["at_most"]}
    return schema


def report_schema() -> Schema:
    return _document(Report, "skillspec report", REPORT_VERSION)


def state_schemas() -> dict[str, Schema]:
    """The files that `skillrun` keeps under state/; for JSON Lines, one line."""
    shapes = {
        "progress": state_files.Progress,
        "directions_tried": state_files.Directions,
        "findings": state_files.FindingLine,
        "iteration_log": state_files.IterationLine,
        "decisions": state_files.DecisionLine,
    }
    return {name: _document(cls, f"skillrun {name}", state_files.STATE_VERSION) for name, cls in shapes.items()}


def rendered() -> dict[str, str]:
    """The text of each schema file, by its name."""
    schemas = {"event": event_schema(), "spec": spec_schema(), "report": report_schema(), **state_schemas()}
    schemas["audit"] = _document(AuditReport, "skillspec audit", REPORT_VERSION)
    return {f"{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}


def _definition(cls: type) -> Schema:
    # A matcher is the only type here that msgspec doesn't know.
    (definition,) = msgspec.json.schema(cls, schema_hook=lambda _: dict(_MATCHER))["$defs"].values()
    fields = {name: shape for name, shape in definition["properties"].items() if not name.startswith("skillspec:")}
    kept = {key: value for key, value in definition.items() if key not in ("title", "description")}
    return {**kept, "properties": fields}


def _document(cls: type, title: str, version: int) -> Schema:
    definitions = msgspec.json.schema(cls)["$defs"]
    root = definitions.pop(cls.__name__)
    root["properties"]["version"] = {"const": version}
    return {"$schema": _DIALECT, **root, "title": title, "$defs": definitions}


if __name__ == "__main__":
    for file_name, text in rendered().items():
        (Path(__file__).parent / file_name).write_text(text, encoding="utf-8")
