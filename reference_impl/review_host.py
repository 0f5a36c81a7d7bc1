"""What a reviewing or revising session may do, when it asks first."""

from collections.abc import Callable
from typing import Any

from skillspec.globs import compile_glob
from skillspec.reference_impl.limits import Limits


class ReviewHost:
    def __init__(self, limits: Limits, emit: Callable[..., None], *, may_write: bool) -> None:
        self.limits, self.emit, self.may_write = limits, emit, may_write

    def record(self, event: dict[str, Any]) -> None:
        self.emit(event["event"], **{name: value for name, value in event.items() if name != "event"})

    def permit(self, event: dict[str, Any]) -> str | None:
        match event["event"]:
            case "ask_user":
                return "nobody is there to answer: decide for yourself"
            case "message" if event.get("final") and event["text"].rstrip(" \t\r\n*_\"')]").endswith(("?", "？")):
                return "nobody is there to answer: finish without a question"
            case "file_write" | "citations_added" if not self.may_write:
                return "a reviewer changes no file"
            case "file_write":
                return self._refuse_write(event["path"], event.get("lines", 0), event.get("lines_before", 0))
        return None

    def _refuse_write(self, path: str, lines: int, before: int) -> str | None:
        if path == "task.toml" or path.startswith("review/") or path.rpartition("/")[2] == "paper.toml":
            return "the settings and the reviews are not yours to change"
        cap = self.limits.max_lines
        is_exempt = any(compile_glob(glob).fullmatch(path) for glob in self.limits.lines_exempt)
        if cap is not None and lines > max(cap, before) and not is_exempt:
            return f"a file may have {cap} lines, and this would have {lines}: split it"
        return None

    def tick(self) -> None:
        pass
