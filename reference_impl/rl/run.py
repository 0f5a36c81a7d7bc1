"""One run from its starting model to its result, resumed from wherever it stopped."""

import gc
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

import msgspec
from filelock import FileLock, Timeout
from torch import Tensor

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.reference_impl.rl import checkpoint, planning, sharding
from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.evaluation import evaluate
from skillspec.reference_impl.rl.log import Log
from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import Codec, lacks_memory, load_model, load_outline, save_model
from skillspec.reference_impl.rl.placement import export, place
from skillspec.reference_impl.rl.results import RESULT_FILE, VERSION, Result, Scores, read_result
from skillspec.reference_impl.rl.rollouts import Rollouts
from skillspec.reference_impl.rl.settings import TINY, Caps, Runtime, Settings, TrainingError
from skillspec.reference_impl.rl.sizing import caps_of_earlier, sized
from skillspec.reference_impl.rl.tasks import Task
from skillspec.reference_impl.rl.trainer import Trainer
from skillspec.reference_impl.rl.warm_start import warm_start

CHECKPOINT_FILE: Final = "checkpoint.safetensors"


@dataclass
class Run:
    task: Task
    settings: Settings
    runtime: Runtime
    cluster: Cluster
    folder: Path
    bases: Path  # Where warm starts are kept. The runs of a sweep share them.
    say: Callable[[str], None]
    caps: Caps | None = None  # Those of a sweep's earlier runs.
    before: Scores | None = None  # The starting model's scores, if a run of the sweep with this seed has them.

    def finish(self) -> Result:
        """Call it inside `claim`."""
        if result := self.finished():
            return result
        try:
            return self._finish()
        except (TrainingError, MemoryError, RuntimeError) as error:
            if not isinstance(error, TrainingError) and not lacks_memory(error):
                raise
            cause = str(error) if isinstance(error, TrainingError) else f"out of memory on {self.cluster.device}"
            path = self.folder / CHECKPOINT_FILE
            raise TrainingError(f"{cause}. The last checkpoint is kept: {path}" if path.exists() else cause) from None

    def finished(self) -> Result | None:
        if not (path := self.folder / RESULT_FILE).exists():
            return None
        result = read_result(path)
        self._require_same(result.settings, result.problems, result.settings.steps, path)
        return result if result.settings.steps == self.settings.steps else None

    def _finish(self) -> Result:
        settings, cluster = self.settings, self.cluster
        earlier, tensors = self._read_checkpoint()
        base = self._base()
        caps, request = self._size(base, earlier)
        plan = planning.choose(request)
        self.say(planning.describe(request, plan))
        progress = checkpoint.Progress(settings=settings, problems=self._problems(), base_model=0, before={})
        progress = msgspec.structs.replace(earlier or progress, settings=settings, caps=caps)
        if not self.runtime.memory:
            progress.memory = {cluster.device.type: request.machine.memory}
        try:
            after, weights = self._train(base, plan, caps, progress, tensors)
        except (MemoryError, RuntimeError) as error:
            if not lacks_memory(error):
                raise
            advice = planning.advice_after_failure(request, plan)
            raise TrainingError(f"out of memory on {cluster.device}; {advice}") from None
        if settings.model != TINY:
            gc.collect()  # The model refers to itself, and its memory is needed for the export and a sweep's next run.
        result = Result(
            version=VERSION,
            settings=settings,
            problems=progress.problems,
            caps=caps,
            before=Scores(**progress.before),
            after=Scores(**after),
        )
        if cluster.leads:
            model, tokenizer = load_model(base)
            self._require_same_base(model, progress)
            export(model, tokenizer, weights, settings, self.folder)
            replace_file(self.folder / RESULT_FILE, msgspec.json.format(msgspec.json.encode(result)) + b"\n")
        cluster.wait()
        return result

    def _read_checkpoint(self) -> tuple[checkpoint.Progress | None, dict[str, Tensor]]:
        if (path := self.folder / CHECKPOINT_FILE).exists():
            progress, tensors = checkpoint.read(path)
            self._require_same(progress.settings, progress.problems, len(progress.history), path)
            return progress, tensors
        for name in ("model", "adapter") if self.settings.lora_rank else ("model",):
            if (self.folder / name).exists() and not (self.folder / RESULT_FILE).exists():
                raise InputError("the run would overwrite it; choose another --output", str(self.folder / name))
        return None, {}

    def _size(self, base: str, earlier: checkpoint.Progress | None) -> tuple[Caps, planning.Request]:
        cluster = self.cluster
        caps = caps_of_earlier(earlier.caps, self.settings, self.task) if earlier else self.caps
        caps, request = sized(*load_outline(base), self.task, self.settings, self.runtime, cluster, caps)
        then = earlier.memory.get(cluster.device.type) if earlier else None
        if then is None or self.runtime.memory:
            return caps, request
        # Another plan would round differently, so a resumed run keeps its plan for as long as that fits.
        as_before = request._replace(machine=replace(request.machine, memory=then))
        return caps, as_before if planning.still_fits(as_before, request.machine.memory) else request

    def _train(
        self, base: str, plan: Plan, caps: Caps, progress: checkpoint.Progress, tensors: dict[str, Tensor]
    ) -> tuple[dict[str, float], dict[str, Tensor]]:
        """The scores at the end, and in the first process the trained weights."""
        settings, cluster = self.settings, self.cluster
        frozen_in_bf16 = bool(settings.lora_rank) and cluster.bf16
        model, tokenizer = load_model(base, as_stored=plan.shard or frozen_in_bf16)
        if progress.history:
            self._require_same_base(model, progress)
        else:
            progress.base_model = checkpoint.checksum(dict(model.named_parameters()))
        codec = Codec(model, tokenizer)
        policy, reference = place(model, codec.stop_tokens, settings, cluster, plan)
        if not policy.shares_prompts:
            self.say("warning: this architecture's cache can't be shared within a group, so the run will be slower")
        if not policy.head.is_apart:
            self.say("warning: this architecture's logits can't be computed in chunks, so the estimate is too low")
        rollouts = Rollouts(policy, codec, replace(self.task, max_tokens=caps.max_tokens), settings)
        trainer = Trainer(policy, reference, settings, caps.max_tokens)
        log = Log(self.folder if cluster.leads else None, settings, self.runtime, caps, self.say)
        log.go_back_to(progress.history)
        if self.task.reviewer:  # It may be a model that is paid by the call.
            self.say(f"the reviewer has {self._reviews(caps, len(progress.history)):,} completions to score")
        if progress.history:
            checkpoint.restore(trainer, tensors)
            tensors.clear()
            self.say(f"resuming after step {len(progress.history)}")
        elif self.before:
            progress.before = msgspec.to_builtins(self.before)
        else:
            self.say(f"scoring the starting model on {cluster.device}")
            progress.before = evaluate(rollouts, caps.eval_size, log)
        self._steps(rollouts, trainer, progress, log)
        return evaluate(rollouts, caps.eval_size, log), sharding.collect(trainer.parameters, cluster)

    def _reviews(self, caps: Caps, steps_done: int) -> int:
        settings = self.settings
        problems = sum(len(each[: caps.eval_size]) for each in (self.task.train, self.task.heldout))
        in_steps = (settings.steps - steps_done) * settings.batch * settings.group
        return in_steps + (1 if steps_done or self.before else 2) * problems * settings.eval_samples

    def _steps(self, rollouts: Rollouts, trainer: Trainer, progress: checkpoint.Progress, log: Log) -> None:
        steps = self.settings.steps
        for step in range(len(progress.history) + 1, steps + 1):
            started, scored = time.monotonic(), rollouts.scoring_s
            try:
                batches, figures, examples = rollouts.collect(step - 1)
                figures |= trainer.update(batches)
            except TrainingError as error:
                raise TrainingError(f"step {step}: {error}") from None
            progress.history.append({"step": step, **figures})
            log.step(step, figures, examples)
            log.note_time(time.monotonic() - started, rollouts.scoring_s - scored)
            if step % self.runtime.checkpoint_every == 0 or step == steps:
                self._save(trainer, progress)

    def _save(self, trainer: Trainer, progress: checkpoint.Progress) -> None:
        # A finite gradient can still give weights that overflow, and those must not replace good ones.
        finite = all(sharding.own_part(each).isfinite().all() for each in trainer.parameters.values())
        if not all(self.cluster.gather([finite])):
            raise TrainingError(f"step {len(progress.history)}: the weights are not finite; try a lower --lr")
        tensors = sharding.collect(checkpoint.tensors_of(trainer), self.cluster)
        if self.cluster.leads:
            (self.folder / RESULT_FILE).unlink(missing_ok=True)  # Of a shorter run, which this one extends.
            checkpoint.save(self.folder / CHECKPOINT_FILE, tensors, progress)

    def _require_same_base(self, model: Any, progress: checkpoint.Progress) -> None:
        if checkpoint.checksum(dict(model.named_parameters())) != progress.base_model:
            path = self.folder / CHECKPOINT_FILE
            raise InputError("the starting model has changed since this checkpoint was made", str(path))

    def _base(self) -> str:
        if (settings := self.settings).model != TINY:
            return settings.model
        settings = msgspec.structs.replace(settings, seed=settings.start_seed)
        recipe = (settings.task, settings.self_play, settings.warm_accuracy, self._problems())
        folder = self.bases / f"seed{settings.seed}-{zlib.crc32(repr(recipe).encode()):08x}"
        if self.cluster.leads and not folder.exists():
            save_model(*warm_start(self.task, settings, self.say), folder)
        self.cluster.wait()
        return str(folder)

    def _problems(self) -> int:
        rows = [(each.prompt, each.answer, each.row) for each in self.task.train + self.task.heldout]
        return zlib.crc32(repr(rows).encode())

    def _require_same(self, settings: Settings, problems: int, steps_done: int, path: Path) -> None:
        self.settings.require_same(settings, str(path), apart_from=("steps",))
        if problems != self._problems():
            raise InputError("the prompts have changed since it was made; choose another --output", str(path))
        if steps_done > self.settings.steps:
            raise InputError(f"the run is at step {steps_done}, past --steps {self.settings.steps}", str(path))


@contextmanager
def claim(folder: Path, cluster: Cluster) -> Iterator[None]:
    """One writer a folder. The lock goes with its process, so a kill leaves none behind."""
    with ExitStack() as stack:
        if cluster.leads:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / ".lock", timeout=0))
            except Timeout:
                raise InputError("another run is writing to this folder", str(folder)) from None
            except OSError as error:
                raise InputError(f"can't be used as the output folder: {error.strerror}", str(folder)) from None
        cluster.wait()
        yield
