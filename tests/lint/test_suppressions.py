import pytest

from skillspec.lint import lint_paths

IGNORE = "<!-- skillcheck: ignore dead-link: made at install -->"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"[a](a.md) {IGNORE}\n[b](b.md)", [("dead-link", 6)]),
        (f"{IGNORE}\n\n- [a](a.md)\n- [b](b.md)\n\n[c](c.md)", [("dead-link", 10)]),
        ("[a](a.md)\n\n<!-- skillcheck: ignore-file dead-link -- generated -->", []),
        ("<!-- skillcheck: ignore dead-link:\nmade at install -->\n[a](a.md)", []),
        (f"{IGNORE}\nFine.", [("unused-suppression", 5)]),
        (f"```\n{IGNORE}\n```\n`{IGNORE}` [a](a.md)", [("dead-link", 8)]),
        ("[a](a.md) <!-- skillcheck: ignore dead-link -->", [("dead-link", 5), ("invalid-suppression", 5)]),
        ("x <!-- skillcheck: ignore dead-links: why -->", [("invalid-suppression", 5)]),
        ("x <!-- skillcheck: off -->", [("invalid-suppression", 5)]),
    ],
)
def test_in_the_body(found, body, expected):
    assert found(body=body) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("author: Ada # skillcheck: ignore unknown-field: our site reads it", []),
        ("# skillcheck: ignore host-field-type: one host only\nmetadata:\n  a: [1]\n  b: [2]", []),
        ("when_to_use: Hot. # skillcheck: ignore dead-link: why", [("unused-suppression", 4)]),
        ("when_to_use: |\n  # skillcheck: ignore dead-link: only text", []),
    ],
)
def test_in_the_frontmatter(found, fields, expected):
    assert found(fields=fields + "\n") == expected


def test_in_a_referenced_file(make, found):
    make(f"[a](a.md) {IGNORE}", file="guide.md")
    assert found(body="[a](guide.md)") == []


def test_a_suppression_of_an_ignored_code_is_not_unused(make):
    assert lint_paths([make(body=f"x {IGNORE}")], ignore=["dead-link"]).findings == []
