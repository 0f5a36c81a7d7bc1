"""What a run tells its user as it goes: metrics.jsonl, samples.jsonl, progress and warnings."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import msgspec

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.reference_impl.rl.settings import Caps, Runtime, Settings

_METRICS_FILE: Final = "metrics.jsonl"
_SAMPLES_FILE: Final = "samples.jsonl"
_SAMPLE_START: Final = b'{"step":'
_REPORT_EVERY_S: Final = 5
_SLOW_REWARDS_S: Final = 5


class _Sample(msgspec.Struct):
    step: int
    true_reward: float


class Log:
    def __init__(
        self, folder: Path | None, settings: Settings, runtime: Runtime, caps: Caps, say: Callable[[str], None]
    ) -> None:
        """Only the first process has a folder."""
        self.folder, self.settings, self.runtime, self.caps, self.say = folder, settings, runtime, caps, say
        self._reported = time.monotonic()
        self._warned: set[str] = set()

    def go_back_to(self, history: Sequence[Mapping[str, float]]) -> None:
        """Drop what was logged after the checkpoint, since those steps run again."""
        if self.folder is None:
            return
        samples = self.folder / _SAMPLES_FILE
        replace_file(samples, b"".join(_lines_up_to(len(history), samples)))
        rows = ({**row, "step": int(row["step"])} for row in history)
        replace_file(self.folder / _METRICS_FILE, msgspec.json.Encoder().encode_lines(rows))

    def step(self, step: int, figures: Mapping[str, float], examples: Iterable[dict[str, Any]]) -> None:
        self._append(_METRICS_FILE, [{"step": step, **figures}])
        self._append(_SAMPLES_FILE, [{"step": step, **each} for each in examples])
        shown = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
        self.progress(f"step {step}/{self.settings.steps}: {shown}")
        self.note_truncation(figures["truncated"])
        self.note_timeouts(figures["timed_out"])

    def progress(self, text: str) -> None:
        if time.monotonic() - self._reported >= _REPORT_EVERY_S:
            self._reported = time.monotonic()
            self.say(text)

    def note_truncation(self, share: float) -> None:
        if share > 0.5:
            self._warn_once(
                "truncation",
                f"{share:.0%} of the completions were cut at {self.caps.max_tokens} tokens, and scored unfinished; "
                "a run with a higher --max-tokens would let them end",
            )

    def note_timeouts(self, share: float) -> None:
        if share:
            self._warn_once(
                "timeouts",
                f"{share:.1%} of the completions scored 0 or less, because their reward passed "
                f"--reward-timeout {self.runtime.reward_timeout:g}",
            )

    def note_time(self, total_s: float, scoring_s: float) -> None:
        if scoring_s > max(total_s / 2, _SLOW_REWARDS_S) and self.runtime.reward_workers == 1:
            self._warn_once(
                "time",
                f"rewards take {scoring_s / total_s:.0%} of the time; if yours can run in several processes at once, "
                "give --reward-workers",
            )

    def _warn_once(self, topic: str, text: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self.say(f"warning: {text}")

    def _append(self, name: str, rows: list[dict[str, Any]]) -> None:
        if self.folder is None:
            return
        try:
            with (self.folder / name).open("ab") as stream:
                stream.write(msgspec.json.Encoder().encode_lines(rows))
        except OSError as error:
            raise InputError(f"can't be written: {error.strerror}", str(self.folder / name)) from None


def _lines_up_to(step: int, path: Path) -> Iterator[bytes]:
    try:
        lines = path.read_bytes().splitlines(keepends=True)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}", str(path)) from None
    for line in lines:
        try:
            if msgspec.json.decode(line, type=_Sample).step <= step:
                yield line
        except ValueError:
            is_torn = not line.endswith(b"\n") and _SAMPLE_START.startswith(line.strip(b"\0")[: len(_SAMPLE_START)])
            if not is_torn:
                raise InputError("the run would overwrite it; choose another --output", str(path)) from None
