"""A file that a command names may be what it writes, such as a log or a checkpoint. That is no file to protect."""

import os
from pathlib import Path

from skillspec.reference_impl.keeping.named_files import literal, possible_outputs
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.ledger import Attempt


class OutputWatch:
    """Make it before the commands run, and call `notice` after each of them."""

    def __init__(self, run: Run, attempt: Attempt | None) -> None:
        self.run, self.place = run, run.place_of(attempt)
        protected = run.state.protected
        names = [name for name in possible_outputs(run.task) if name not in protected.outputs]
        self.unprotected = [name for name in names if not protected.covers(name)]
        # Only at the baseline is a write to a protected file sure to be the doing of the user's own code.
        watched = [] if attempt else [name for name in names if literal(name) in protected.globs]
        self.stamps = {name: _stamp(self.place / name) for name in watched}

    def notice(self) -> None:
        run, protected = self.run, self.run.state.protected
        made = [name for name in self.unprotected if os.path.isfile(self.place / name)]
        rewritten = [name for name, stamp in self.stamps.items() if _stamp(self.place / name) != stamp]
        found = [name for name in (*made, *rewritten) if name not in protected.outputs]
        if not found:
            return
        run.emit("outputs_found", paths=found)
        if freed := {literal(name) for name in found}.intersection(protected.globs):
            run.protection.drop(freed)
            globs = [glob for glob in protected.globs if glob not in freed]
            run.emit("files_protected", paths=globs, named=sorted(protected.named or ()))


def _stamp(path: Path) -> int | None:
    return path.stat().st_ctime_ns if os.path.isfile(path) else None
