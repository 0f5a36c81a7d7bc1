"""What lint can find.

An error breaks the Agent Skills specification or a rule block. A warning loses text, keeps some host from loading
the skill, or makes a rule mean less than it says. The rest is info.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.spec import Severity, Source
from skillspec.core.wording import suggestion

# What each code means, by its severity. docs/reference/lint.md is generated from this.
_BY_SEVERITY: Final[dict[Severity, dict[str, str]]] = {
    "error": {
        "unreadable": "The file is empty, binary, not Unicode or over 2 MiB. This code is always selected.",
        "no-frontmatter": "The first line is not `---`. `--fix` removes blanks before it.",
        "invalid-frontmatter": "The frontmatter is not YAML, or is not closed. `--fix` quotes a value that needs it.",
        "missing-field": "There is no `name` or no `description`.",
        "field-type": "A field has the wrong type. `--fix` quotes a number.",
        "field-length": (
            "A field is empty, or has over 64 (`name`), 1,024 (`description`) or 500 (`compatibility`) characters."
        ),
        "invalid-name": "The name has something other than lower-case letters, digits and single inner hyphens.",
        "name-mismatch": "The name differs from the folder's name, after NFKC normalisation.",
        "invalid-rule": "A rule in YAML has a fault, or an unclosed fence hides a rule.",
        "stale-quote": "A rule's `quote` is no longer in the instructions.",
        "internal-error": "Lint itself has failed. This code is always selected.",
    },
    "warning": {
        "file-name": "The file is named `skill.md`, which is found only on disks that ignore case.",
        "symlink": "The SKILL.md is a link, which Codex skips.",
        "byte-order-mark": "The file starts with a byte order mark. `--fix` removes it.",
        "encoding": "The file is UTF-16 or Windows-1252, or its lines end in a bare CR.",
        "fence": "The frontmatter has blanks after `---`, or closes with `...`. `--fix` writes `---`.",
        "lost-text": "YAML drops part of an unquoted value, because of a ` #` or a leading `&`.",
        "duplicate-key": "A key is repeated.",
        "host-field-type": (
            "A client expects another type, as in `argument-hint: [file]`, `name: no`, `metadata` that is not text, "
            "or a switch that is not true or false. `--fix` quotes a value that should be text."
        ),
        "xml-tag": "The `name` or `description` has a `<word>`, which the Claude API and claude.ai refuse.",
        "misspelt-field": "A field is misspelt, as `allowed_tools` is, so clients ignore it.",
        "tool-list": "`allowed-tools` or `disallowed-tools` has an unclosed parenthesis.",
        "listing-truncated": "`description` and `when_to_use` together exceed Claude Code's 1,536 characters.",
        "never-invoked": "The skill is hidden from both the user and the model.",
        "codex-metadata": "`agents/openai.yaml` is not a mapping.",
        "dead-link": "A relative link leads to no file. Anchors, and links that leave the repository, aren't checked.",
        "dead-import": (
            "An `@path` import leads to no file. One in the home folder, or with `.local.` in its name, may be absent."
        ),
        "too-large": (
            "Codex drops the end of this AGENTS.md. It reads 32 KiB in all from the root down to a folder, or the "
            "`project_doc_max_bytes` of `.codex/config.toml`."
        ),
        "unreadable-reference": "A Markdown file that the skill refers to can't be read.",
        "contradictory-threshold": "A sentence states a number that differs from the one that is checked.",
        "unreachable-threshold": (
            "The protocol's limits don't fit together, as when the human flag comes before the pivot."
        ),
        "conflicting-rules": (
            "One rule asks for what another forbids, in this file or in another that covers the same work."
        ),
        "never-fires": "Nothing can match a matcher, or rules stand in a block that is labelled only `yaml`.",
        "invalid-suppression": "A suppression gives no reason, or names an unknown code.",
        "unused-suppression": "A suppression matches no finding.",
    },
    "info": {
        "unknown-field": "A field is unknown to the specification, Claude Code and Codex.",
        "non-ascii-name": "The name is valid, but some clients accept only ASCII.",
        "reserved-name": "The name has `claude` or `anthropic` in it, which the Claude API and claude.ai refuse.",
        "empty-body": "The file has no instructions.",
        "long-body": (
            "The file is longer than its client advises: 500 lines for a skill or Cursor, 1,000 lines for Copilot, or"
            " 40,000 characters for Claude Code."
        ),
    },
}
CODES: Final = {code: severity for severity, codes in _BY_SEVERITY.items() for code in codes}
MEANINGS: Final = {code: meaning for codes in _BY_SEVERITY.values() for code, meaning in codes.items()}
# These say that nothing was checked, so leaving them out of --select must not turn them into a pass.
_ALWAYS_SELECTED: Final = frozenset({"unreadable", "internal-error"})

Edit = Mapping[int, str | None]  # New text for lines of the SKILL.md, by their number. None deletes the line.


@dataclass(frozen=True)
class Problem:
    code: str
    line: int
    message: str
    help: str | None = None
    fix: Edit | None = None
    file: str | None = None  # Relative to the skill's folder. None is the SKILL.md.
    other: Source | None = None  # The sentence that it disagrees with.


def codes_in_force(select: Iterable[str], ignore: Iterable[str]) -> frozenset[str]:
    selected, ignored = frozenset(select), frozenset(ignore)
    for code in sorted((selected | ignored) - CODES.keys()):
        raise InputError(unknown_code(code))
    return ((selected or frozenset(CODES)) | _ALWAYS_SELECTED) - ignored


def unknown_code(code: str) -> str:
    return f"`{code}` is not a lint code{suggestion(code, CODES)}"
