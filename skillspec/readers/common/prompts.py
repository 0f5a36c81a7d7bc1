"""The person's own words in a prompt, without what a client or a harness put around them."""

import re
from typing import Final

from msgspec import Struct

from skillspec.readers.common.claude_words import prompt_in


class _Template(Struct, frozen=True):
    start: str  # The harness's message begins with this.
    before_task: str
    after_task: str


_TEMPLATES: Final = (
    # SWE-agent, mini-swe-agent and OpenHands's evaluations
    _Template("We're currently solving the following issue", "ISSUE:\n", "\nINSTRUCTIONS:\n"),
    _Template("Please solve this issue:", "Please solve this issue:", "\nYou can execute bash commands"),
    _Template("<pr_description>", "Consider the following PR description:", "</pr_description>"),
    _Template("<uploaded_files>", "<pr_description>", "</pr_description>"),
    _Template("<uploaded_files>", "<issue_description>", "</issue_description>"),
    # Terminus
    _Template("You are an AI assistant tasked with solving", "Task Description:\n", "\nCurrent terminal state:"),
    # Cline
    _Template("<task>", "<task>", "</task>"),
)
# Each key opens a block that a client adds, and its value closes the block. `prompt_in` knows Claude Code's.
_ADDED_BLOCKS: Final = {
    "<environment_context>": "</environment_context>",
    "<environment_details>": "</environment_details>",
    "<user_instructions>": "</user_instructions>",
    "<hook_context>": "</hook_context>",
    "<skill name=": "</skill>",
    "<file name=": "</file>",
    "# AGENTS.md instructions for ": "</INSTRUCTIONS>",
    "--- Content from referenced files ---": "--- End of content ---",
}
_BLOCK_START: Final = re.compile("^(?:" + "|".join(map(re.escape, _ADDED_BLOCKS)) + ")", re.MULTILINE)


def own_words(prompt: str) -> str:
    """A prompt in a template that we don't know is kept whole."""
    prompt = prompt_in(_without_added_blocks(prompt))
    for template in _TEMPLATES:
        if prompt.startswith(template.start):
            rest = prompt.partition(template.before_task)[2]
            task, is_closed, _ = rest.rpartition(template.after_task)
            if is_closed:
                return task.strip()
    return prompt


def _without_added_blocks(prompt: str) -> str:
    kept = []
    position = 0
    for opening in _BLOCK_START.finditer(prompt):
        if opening.start() < position:
            continue
        closing = _ADDED_BLOCKS[opening[0]]
        end = prompt.find(closing, opening.end())
        if end < 0:
            break
        kept.append(prompt[position : opening.start()])
        position = end + len(closing)
    return "".join(kept) + prompt[position:]
