"""Write the parts of the manual that come from the code. With `--check`, only name the pages that are out of date."""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from generators import commands, events, formats, lint, rules

DOCS = Path(__file__).parent
# A page marks the place of each part with `<!-- Generated: NAME -->` and `<!-- End of generated text. -->`.
PARTS: dict[str, dict[str, Callable[[], Iterator[str]]]] = {
    "autoresearch/rules.md": {"rules": rules.protocol},
    "reference/commands.md": {"commands": commands.commands},
    "reference/conduct.md": {"rules": rules.conduct},
    "reference/events.md": {"events": events.events},
    "reference/lint.md": {"codes": lint.codes},
    "reference/settings.md": {"settings": commands.settings},
    "reference/traces.md": {"formats": formats.formats, "decided": formats.decided_rules},
}
END = "<!-- End of generated text. -->"


def refreshed(page: str, text: str) -> str:
    for name, generate in PARTS[page].items():
        start = f"<!-- Generated: {name} -->"
        part = re.search(f"(?s){start}.*?{END}", text)
        if part is None:
            raise SystemExit(f"docs/{page} lacks `{start}` or `{END}`")
        body = "\n".join(generate()).strip()
        text = f"{text[: part.start()]}{start}\n\n{body}\n\n{END}{text[part.end() :]}"
    return text


def main(only_checks: bool) -> int:
    stale = []
    for page in PARTS:
        old = (DOCS / page).read_text(encoding="utf-8")
        new = refreshed(page, old)
        if new == old:
            continue
        if only_checks:
            stale.append(page)
        else:
            (DOCS / page).write_text(new, encoding="utf-8")
    for page in stale:
        print(f"docs/{page} is out of date; run: python docs/generate.py")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main(only_checks="--check" in sys.argv[1:]))
