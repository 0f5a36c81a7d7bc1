import pytest

from skillspec.citations.bibliography import parse_bibliography, read_bibliography


def test_strings_are_joined_and_crossrefs_followed():
    child, _ = parse_bibliography(
        '@string{p = "Proc. "} @string{v = P # {C\\#}}\n'
        "@InProceedings{child, TITLE = {A # B}, crossref = {Parent}, month = jan}\n"
        '@proceedings{parent, title = v # " 20" # 20, doi = {10.5555/volume}, crossref = {child}}'
    )
    assert child.fields == {"title": "A # B", "crossref": "Parent", "month": "January", "booktitle": r"Proc. C\# 2020"}


def test_no_block_is_lost():
    entries = parse_bibliography(
        "@misc{a, title = {Open}\n"
        "@misc{b, title = {T}, % why\n year = 2020}\n"
        "% @misc{commented, title = {T}}\n"
        "@misc{B, title = {T}}\n"
        "@misc(c, title = {T}, Title = {U})\n"
        "@misc{, title = {T}}\n"
        "@comment{none}\n"
    )
    assert [(each.key, each.line, each.problem) for each in entries] == [
        ("a", 1, "broken entry: a brace, quote, comma or `=` is missing"),
        ("b", 2, None),
        ("B", 5, "duplicate key, first used on line 2"),
        ("c", 6, "duplicate field `title`"),
        ("line-7", 7, "broken entry: it has no key"),
    ]
    assert entries[1].fields == {"title": "T", "year": "2020"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings(tmp_path, encoding, newline):
    (tmp_path / "a.bib").write_text("\n@misc{a,\n author = {Zoë\n Müller}}", encoding, newline=newline)
    assert [(each.line, each.fields) for each in read_bibliography(tmp_path / "a.bib")] == [
        (2, {"author": "Zoë Müller"})
    ]
