"""Find a paper's links, and tell which of them only stand in for one."""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.paper.tex import live_text

_LINK: Final = re.compile(
    r"\\(?:url|href|nolinkurl)\s*\{(?P<marked>[^{}\n]*)\}"
    r"|(?P<bare>(?:\bhttps?://|(?<![\w./@-])(?:github\.com|gitlab\.com|huggingface\.co)/)(?:\\_|[^\s{}\\~])*)"
)
_ADDRESS: Final = re.compile(r"(?:[a-z]+:(?://)?)?(?:[^/@]*@)?(?:www\.)?(?P<host>[^/:?#]*)(?P<path>.*)")
_RESERVED_HOST: Final = re.compile(r"(?:.*\.)?(?:example\.(?:com|org|net|edu)|example|invalid|test)|url|link|here|")
_THING: Final = r"(?:user(?:name)?|name|repo(?:sitory)?|project|org(?:anization)?|account|link|url|site|domain|website)"
_STAND_IN: Final = re.compile(rf"x{{3,}}|y{{3,}}|n{{4,}}|todo|tbd|tba|fixme|placeholder|your[-_]?{_THING}.*|.*[-_]here")
_CODE_HOSTS: Final = ("github.com", "gitlab.com", "bitbucket.org", "huggingface.co")
_NO_OWNER: Final = re.compile(rf"(?:my[-_]?)?{_THING}(?:[-_]?name)?|owner|authors?|anonymous|anon|foo|example|your.*")
_BLANKS: Final = re.compile(r"<[^<>]*>|\[[a-z _-]+\]|(?<!\w)\.\.\.|…|\b0000\.0000")


def links_in(raw: str) -> Iterator[tuple[int, str]]:
    """Give the line and the address of each link that a file prints."""
    text = live_text(raw, keeps_links=True)
    line, done = 1, 0
    for found in _LINK.finditer(text):
        line, done = line + text.count("\n", done, found.start()), found.start()
        yield line, found["bare"] or found["marked"].strip()


def is_placeholder(link: str) -> bool:
    address = re.sub(r"\\(?=[_%&#])", "", link.lower())
    if re.search(r"\\[a-z]|#\d", address):
        return False  # A macro or its parameter gives the real address.
    if _BLANKS.search(address):
        return True
    parts = _ADDRESS.fullmatch(address.rstrip(".,;)"))
    assert parts  # Each piece of the pattern may be empty.
    host, folders = parts["host"], parts["path"].strip("/").split("/")
    is_relative = not host and len(parts["path"]) > 1
    if _RESERVED_HOST.fullmatch(host) and not is_relative:
        return True
    if host in _CODE_HOSTS and _NO_OWNER.fullmatch(folders[0]):
        return True
    if host.endswith(".github.io") and _NO_OWNER.fullmatch(host.partition(".")[0]):
        return True
    return any(_STAND_IN.fullmatch(word) for word in re.split(r"[/.]", f"{host}/{parts['path']}"))
