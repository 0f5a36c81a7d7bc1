"""A task from the user's prompts file and reward function."""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Final

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.reward_pool import RewardPool
from skillspec.reference_impl.rl.settings import TINY, Runtime, Settings
from skillspec.reference_impl.rl.tasks import (
    DEFAULT_MAX_TOKENS,
    Problem,
    Task,
    bundled_task,
    exact_match,
    one_by_one,
    plain_text,
    problem_from,
)

_TINY_MAX_TOKENS: Final = 64


@contextmanager
def open_task(settings: Settings, runtime: Runtime) -> Iterator[Task]:
    """The processes that run the user's rewards last as long as the context."""
    with ExitStack() as stack:

        def start(spec: str) -> RewardPool:
            return stack.enter_context(RewardPool(spec, runtime.reward_workers, runtime.reward_timeout))

        if settings.prompts is not None:
            task = _own_task(settings, settings.prompts, start)
        elif settings.reward or settings.heldout:
            raise InputError(f"--{'reward' if settings.reward else 'heldout'} needs --prompts FILE.jsonl")
        else:
            task = bundled_task(settings)
        yield replace(task, reviewer=start(settings.reviewer).score) if settings.reviewer else task


def _own_task(settings: Settings, prompts: str, start: Callable[[str], RewardPool]) -> Task:
    train, heldout = _split(prompts, settings.heldout)
    if not settings.reward and (bare := next((each for each in train + heldout if each.answer is None), None)):
        alone = ". Where there is no true score, give the reviewer as --reward" if settings.reviewer else ""
        raise InputError(f"the row has no `answer`; add one, or give --reward{alone}", bare.file, bare.line)
    code = start(settings.reward) if settings.reward else None
    proposal_prompt = code.proposal_prompt() if code and settings.self_play else None
    if settings.self_play and proposal_prompt is None:
        raise InputError("--self-play with --prompts needs PROPOSAL_PROMPT and parse_proposal in the --reward file")
    solved = [each for each in train if each.answer is not None]

    def examples(rng: random.Random) -> Iterator[Problem]:
        if not solved:
            raise InputError("the tiny model's warm start needs rows with an `answer`; or give --model", prompts)
        while True:
            yield rng.choice(solved)

    texts = [plain_text(each.prompt) + (each.answer or "") for each in train + heldout]
    longest = max((len(each.answer or "") for each in train + heldout), default=0)
    tiny_max_tokens = longest + 1 if longest else _TINY_MAX_TOKENS
    return Task(
        train=train,
        heldout=heldout,
        reward=code.score if code else one_by_one(exact_match),
        max_tokens=tiny_max_tokens if settings.model == TINY else DEFAULT_MAX_TOKENS,
        examples=examples,
        proposal_prompt=proposal_prompt,
        parse_proposal=code.parse_proposal if code else lambda text: None,
        alphabet="".join(sorted(set(plain_text(proposal_prompt or "")).union(*texts))),
    )


def _split(prompts: str, heldout: str | None) -> tuple[list[Problem], list[Problem]]:
    problems = _read(prompts)
    lines = {plain_text(each.prompt): each.line for each in reversed(problems)}
    if heldout is not None:
        held = _read(heldout)
        for each in held:
            if line := lines.get(plain_text(each.prompt)):
                raise InputError(f"this held-out prompt is also at {prompts}:{line}", heldout, each.line)
        return problems, held
    if len(lines) < 2:
        raise InputError("one prompt is too few to hold some out; add more, or give --heldout", prompts)
    # By text, so that a repeated prompt is never on both sides.
    reserved = set(random.Random(0).sample(sorted(lines), max(1, len(lines) // 5)))
    return (
        [each for each in problems if plain_text(each.prompt) not in reserved],
        [each for each in problems if plain_text(each.prompt) in reserved],
    )


def _read(file: str) -> list[Problem]:
    problems, line = [], 0
    try:
        with open(file, "rb") as stream:
            for line, data in enumerate(stream, 1):
                if data.strip():
                    problems.append(problem_from(json.loads(data.decode("utf-8-sig")), file, line))
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}", file) from None
    except UnicodeError:
        raise InputError("the line is not valid UTF-8 text", file, line) from None
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", file, line) from None
    except (ValueError, RecursionError) as error:
        raise InputError(str(error), file, line) from None
    if not problems:
        raise InputError("the file holds no prompt", file)
    return problems
