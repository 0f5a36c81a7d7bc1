"""Problems with exact verifiers."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final, NamedTuple

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.settings import TINY, Settings

Prompt = str | list[dict[str, str]]


class Problem(NamedTuple):
    prompt: Prompt
    answer: str | None
    row: dict[str, Any] | None = None
    file: str | None = None
    line: int | None = None


Attempt = tuple[Problem, str]  # With its completion.
Scorer = Callable[[Sequence[Attempt]], Sequence[float | None]]  # None stands for a call that timed out.


@dataclass(frozen=True)
class Task:
    train: list[Problem]
    heldout: list[Problem]
    reward: Scorer  # The true score, free of noise. 1 or more is a pass.
    max_tokens: int  # Unless --max-tokens is given.
    examples: Callable[[random.Random], Iterator[Problem]]  # Endless, for a warm start; never a held-out one.
    proposal_prompt: Prompt | None = None
    parse_proposal: Callable[[str], Problem | None] = lambda text: None
    alphabet: str = ""  # For the tiny model.
    reviewer: Scorer | None = None  # If there is one, the model learns from it instead.


class Puzzle(NamedTuple):
    pattern: str
    draw: Callable[[random.Random], str]
    solve: Callable[[str], str]
    question: str
    proposal: str
    reverse: bool = False  # A tiny model learns to carry only if the lowest digit comes first.


PUZZLES: Final = {
    "addition": Puzzle(
        r"[1-9][0-9]{2} ?\+ ?[1-9][0-9]{2}",
        lambda rng: f"{rng.randint(100, 999)}+{rng.randint(100, 999)}",
        lambda text: str(sum(map(int, text.split("+")))),
        "What is {}? Answer with the number only.",
        "Write a new sum of two three-digit numbers, such as 417+268.",
        reverse=True,
    ),
    "sorting": Puzzle(
        r"[0-9]{8}",
        lambda rng: f"{rng.randrange(10**8):08}",
        lambda text: "".join(sorted(text)),
        "Sort the digits of {} from low to high. Answer with the digits only.",
        "Write a new string of eight digits, such as 40719362.",
    ),
}
DEFAULT_MAX_TOKENS: Final = 512
_MAX_PROBLEMS: Final = 400_000  # Half of all the sums, so that drawing a new one stays quick.


def bundled_task(settings: Settings) -> Task:
    """Bare symbols for the tiny model, and words for one that can read."""
    puzzle, bare = PUZZLES[settings.task], settings.model == TINY
    if (size := settings.train_size + settings.heldout_size) > _MAX_PROBLEMS:
        raise InputError(f"--train-size and --heldout-size add up to {size:,}; the limit is {_MAX_PROBLEMS:,}")

    def pose(text: str) -> Problem:
        answer = puzzle.solve(text)
        if bare:
            return Problem(f"{text}=", answer[::-1] if puzzle.reverse else answer)
        return Problem(_chat(puzzle.question.format(text)), answer)

    def parse_proposal(text: str) -> Problem | None:
        found = re.fullmatch(f"({puzzle.pattern})=", text) if bare else re.search(rf"\b({puzzle.pattern})\b", text)
        return pose(found[1].replace(" ", "")) if found else None

    def examples(rng: random.Random) -> Iterator[Problem]:
        while True:
            if (text := puzzle.draw(rng)) not in reserved:
                yield pose(text)

    # Every seed gets the same problems, so runs differ only in what is being studied.
    texts = list(islice(_distinct(puzzle, random.Random(0)), size))
    reserved = set(texts[: settings.heldout_size])
    problems = [pose(text) for text in texts]
    return Task(
        train=problems[settings.heldout_size :],
        heldout=problems[: settings.heldout_size],
        reward=one_by_one(exact_match if bare else _last_number),
        max_tokens=max(len(each.answer or "") for each in problems) + 1 if bare else DEFAULT_MAX_TOKENS,
        examples=examples,
        proposal_prompt="?" if bare else _chat(puzzle.proposal),
        parse_proposal=parse_proposal,
        alphabet="0123456789+=?",
    )


def problem_from(row: Any, file: str | None, line: int | None) -> Problem:
    if not isinstance(row, dict) or "prompt" not in row:
        raise ValueError("a row must be an object with a `prompt`")
    prompt, answer = row["prompt"], row.get("answer")
    if not is_prompt(prompt):
        raise ValueError("`prompt` must be some text, or a list of messages with a `role` and a `content` of text")
    if isinstance(answer, bool) or not isinstance(answer, str | int | float | None):
        raise ValueError("`answer` must be text or a number; other data can go under another key")
    f"{plain_text(prompt)}{answer}".encode()  # JSON can spell half a surrogate pair, which no tokenizer takes.
    return Problem(prompt, None if answer is None else str(answer), row, file, line)


def is_prompt(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(each, dict) and isinstance(each.get("role"), str) and isinstance(each.get("content"), str)
            for each in value
        )
    return isinstance(value, str) and bool(value)


def one_by_one(reward: Callable[[Problem, str], float]) -> Scorer:
    return lambda attempts: [reward(problem, completion) for problem, completion in attempts]


def exact_match(problem: Problem, completion: str) -> float:
    return float(completion.strip() == (problem.answer or "").strip())


def plain_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "".join(f"{message['content']}\n" for message in prompt)


def _last_number(problem: Problem, completion: str) -> float:
    return float(re.findall(r"[0-9]+", re.sub(r"(?<=[0-9]),(?=[0-9]{3})", "", completion))[-1:] == [problem.answer])


def _chat(text: str) -> Prompt:
    return [{"role": "user", "content": text}]


def _distinct(puzzle: Puzzle, rng: random.Random) -> Iterator[str]:
    seen = set()
    while True:
        if (text := puzzle.draw(rng)) not in seen:
            seen.add(text)
            yield text
