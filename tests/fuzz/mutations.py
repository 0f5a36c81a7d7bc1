"""Random changes to a trace's bytes, to its JSON values, and to shell commands."""

import copy
import json

# fmt: off
ODD_VALUES = [
    None, True, False, 0, -1, 301, 1.5, 2**63, 10**400, -1e308, 1e308, float("nan"), float("inf"),
    "", " ", "\0", "\ud83d", "é\u2028?", "..", "/", "{", "{}", "[]", '{"a": [', "9" * 5000, "²", "a\n" * 400,
    "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "refs.bib", "state/iteration_log.jsonl",
    [], [None], [[]], [{}], ["a", 1], {}, {"type": []}, {"": {}},
]
ODD_BYTES = [b"\0", b"\0" * 40, b"\n", b"\r", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b"\xff", b"\xef\xbb\xbf"]
SHELL_PIECES = [
    *"'\"`\\;|&<>(){}$#*~=\n\0 ", "$(", "${", "$((", "<<E\n", "\nE\n", "<<<", "&&", "||", ">>", "2>&1", "<(", "$'\\x",
    "\ud83d", "é", " -- ", " -i ", " -c ", "bash -c ", "eval ", "sudo ", "env ", "xargs ", "cd ", "%", "%99999d", "$X",
]
# fmt: on


def mutate(rng, data):
    mode = rng.random()
    if mode < 0.8:
        data = _mutate_values(rng, data)
    if mode > 0.7:
        for _ in range(rng.randint(1, 3)):
            data = _splice(rng, data, ODD_BYTES, data)
    return data


def mutate_command(rng, commands):
    command = rng.choice(commands)
    for _ in range(rng.randint(1, 4)):
        command = _splice(rng, command, SHELL_PIECES, rng.choice(commands))
    return command


def _splice(rng, text, pieces, donor):
    at, start, size = rng.randint(0, len(text)), rng.randint(0, len(donor)), rng.choice((1, 4, 30, 300))
    inserted = rng.choice((text[:0], rng.choice(pieces), rng.choice(pieces), donor[start : start + size]))
    removed = rng.choice((0, 0, 0, 1, size, len(text)))
    return text[:at] + inserted + text[at + removed :]


def _mutate_values(rng, data):
    try:
        records, indent = [json.loads(data)], rng.choice((None, 1))
    except ValueError:
        records, indent = [json.loads(line) for line in data.split(b"\n") if line.strip()], None
    # Choose a key first, or the commonest fields would get nearly every change.
    places = {}
    _collect(records, "", places)
    for _ in range(rng.choice((1, 2, 4, 12))):
        alike = rng.choice(list(places.values()))
        parent, key = rng.choice(alike)
        other_parent, other_key = rng.choice(rng.choice((alike, rng.choice(list(places.values())))))
        try:
            _change(rng, parent, key, other_parent[other_key])
        except LookupError:
            continue  # An earlier change removed it.
    return "".join(json.dumps(record, indent=indent) + "\n" for record in records).encode()


def _collect(parent, name, places):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        label = key if isinstance(key, str) else f"{name}[]"
        places.setdefault(label, []).append((parent, key))
        if isinstance(value, dict | list):
            _collect(value, label, places)


def _change(rng, parent, key, other):
    mode, value = rng.random(), parent[key]
    if mode < 0.15:
        del parent[key]
    elif mode < 0.35:
        parent[key] = copy.deepcopy(other)
    elif mode < 0.55 and isinstance(value, str) and value.startswith("{") and _is_json(value):
        parent[key] = _mutate_values(rng, value.encode(errors="replace")).decode()
    elif mode < 0.55 and isinstance(value, str):
        parent[key] = _splice(rng, value, SHELL_PIECES, value)
    else:
        parent[key] = copy.deepcopy(rng.choice(ODD_VALUES))


def _is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
