"""The user's reward file. It is loaded only in the processes of a `RewardPool`."""

import importlib
import importlib.util
import math
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.tasks import Problem, is_prompt, problem_from


class UserCode:
    """`FILE.py[:NAME]` or `MODULE[:NAME]`. A fault in it is reported at its own line."""

    parts = 1  # How many times the timeout of a reward one call may take.

    def __init__(self, spec: str) -> None:
        source, colon, name = spec.rpartition(":")
        self.file, name = (source, name) if colon and name.isidentifier() else (spec, "reward")
        self.module = self._call("loading it", self._import)
        self.file = self.file if self.file.endswith(".py") else self.module.__file__ or self.file
        self.function = self._function(name)

    def reward(self, problem: Problem, completion: str) -> float:
        what = f"the reward for {f'{problem.file}:{problem.line}' if problem.line else 'a generated problem'}"
        value = self._call(
            what, self.function, completion, problem.row or {"prompt": problem.prompt, "answer": problem.answer}
        )
        try:
            if not isinstance(value, str | bytes) and math.isfinite(value) and abs(value) < 1e15:
                return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"{what} is {value!r:.80}; it must be a bool, or a number smaller than 1e15", self.file)

    def proposal_prompt(self) -> Any:
        if (prompt := getattr(self.module, "PROPOSAL_PROMPT", None)) is not None:
            self._function("parse_proposal")
            if not is_prompt(prompt):
                raise InputError("PROPOSAL_PROMPT must be some text, or a list of messages", self.file)
        return prompt

    def parse_proposal(self, text: str) -> Problem | None:
        row = self._call("parse_proposal", self._function("parse_proposal"), text)
        try:
            return None if row is None else problem_from(row, None, None)
        except ValueError as error:
            raise InputError(f"parse_proposal returned {row!r:.80}: {error}", self.file) from None

    def _import(self) -> ModuleType:
        if not self.file.endswith(".py"):
            return importlib.import_module(self.file)
        spec = importlib.util.spec_from_file_location("skillrun_reward", self.file)
        assert spec
        assert spec.loader
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        sys.path.append(str(Path(self.file).resolve().parent))  # For the files beside it.
        spec.loader.exec_module(module)
        return module

    def _function(self, name: str) -> Any:
        if not callable(function := getattr(self.module, name, None)):
            raise InputError(f"it defines no function `{name}`", self.file)
        return function

    def _call(self, what: str, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except SyntaxError as error:
            if error.filename and not error.filename.startswith("<"):
                raise InputError(f"not valid Python: {error.msg}", error.filename, error.lineno) from None
            raise self._failure(what, error) from None
        except (Exception, SystemExit) as error:
            raise self._failure(what, error) from None

    def _failure(self, what: str, error: BaseException) -> InputError:
        own = Path(self.file).resolve()
        lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if Path(at.filename).resolve() == own]
        return InputError(f"{what} failed: {type(error).__name__}: {error}", self.file, lines[-1] if lines else None)
