"""Inputs that the tests of the CI formats share."""

from pathlib import Path

from tests.traces import e, header, save, write

MARKUP = "\x00\x1b[2J\r\n::error::x ##[error]y ]]> <b>&amp; {0} [a](1) \\ %0A \ud800\uffff\u2028 [[ATTACHMENT|z]] ```"
ODD_NAME = "::a,b %0A#?\n##[error]é.jsonl"


def broken(name="run.jsonl", path="big.py", padding=0):
    """Breaks file-lines at line 2 + padding, and records too little for most rules."""
    return save(Path(name), [header(["file_write"]), *[e("note")] * padding, write(path, 301)])


def clean(name="clean.jsonl"):
    return save(Path(name), [header(["file_write"]), write("small.py", 3)])


def skill(folder, name=None, body="Do the work."):
    file = Path(folder, "SKILL.md")
    file.parent.mkdir(parents=True)
    file.write_text(f"---\nname: {name or file.parent.name}\ndescription: Does the work.\n---\n{body}\n")
    return file


def lenient_skill():
    return skill("lenient", body="```skillspec\n- id: file-lines\n  severity: warning\n```")


def skills_to_lint():
    skill("skills/bad", name="other", body="See [the guide](gone.md).")
    skill("skills/good")
    return "skills"
