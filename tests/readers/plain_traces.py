"""Write small traces, and read them back through format detection."""

import json

from skillspec.readers.traces import open_trace


def read_path(path):
    return list(open_trace(path).events)


def read_rows(folder, *rows):
    path = folder / "trace.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_path(path)


def read_document(folder, document):
    path = folder / "trace.json"
    path.write_text(json.dumps(document, indent=1))
    return read_path(path)


def pick(events, name, *fields):
    rows = [tuple(getattr(event, field) for field in fields) for event in events if event.event == name]
    return [row[0] for row in rows] if len(fields) == 1 else rows


def at(minute):
    return f"2026-01-01T10:{minute:02}:00Z"
