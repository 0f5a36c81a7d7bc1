"""A page that is wrong must fail its test."""

import pytest

from tests.manual.blocks import is_quote_of


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.delenv("SKILLSPEC_REQUOTE", raising=False)
    return tmp_path / "page.md"


def example(commands, quote):
    return f"```sh\n{commands}\n```\n\n```text\n{quote}\n```\n"


@pytest.mark.parametrize("quote", ["one\ntwo\nthree", "...\nthree", "one\n...\ntwo\n...", "o...\n..."])
def test_a_quote_may_mark_what_it_leaves_out(quote):
    assert is_quote_of(quote, "one\ntwo\nthree\n")


@pytest.mark.parametrize("quote", ["one\ntwo", "two\n...", "...\nthree\n...\none\n...", "one...three", "on\n..."])
def test_any_other_difference_counts(quote):
    assert not is_quote_of(quote, "one\ntwo\nthree\n")


@pytest.mark.parametrize("commands", ["false\necho done", "echo done  # exits 1", "false | echo done"])
def test_each_command_must_exit_as_the_page_says(reader, page, commands):
    page.write_text(example(commands, "done"))
    with pytest.raises(AssertionError, match="exited"):
        reader.follow(page)


def test_an_outdated_quote_fails_until_it_is_rewritten(reader, page, monkeypatch):
    page.write_text(example("seq 2", "0") + example("echo start; echo 3 passed", "...\n2 passed"))
    with pytest.raises(AssertionError, match=r"page\.md:5 quotes"):
        reader.follow(page)

    monkeypatch.setenv("SKILLSPEC_REQUOTE", "1")
    reader.follow(page)
    assert page.read_text() == example("seq 2", "1\n2") + example("echo start; echo 3 passed", "...\n3 passed")
