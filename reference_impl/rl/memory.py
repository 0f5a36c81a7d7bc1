"""How much memory a run needs, by arithmetic on the model's configuration. Sizes are in bytes."""

import math
import sys
from dataclasses import dataclass
from typing import Final, NamedTuple

from skillspec.reference_impl.rl.settings import Settings

GB: Final = 10**9
_FP32: Final = 4
_LIBRARIES: Final = {"cpu": 0.5 * GB, "cuda": 1.5 * GB, "mps": 1.0 * GB}  # Python and torch, or CUDA and NCCL.
_SLACK: Final = 1.25  # An allocator holds more than the short-lived tensors that it has handed out.


@dataclass(frozen=True, kw_only=True)
class ModelSize:
    parameters: int
    layer_parameters: int  # Of the largest layer.
    adapter_width: int  # An adapter has this many parameters for each unit of its rank.
    layers: int
    vocabulary: int
    hidden: int
    feed_forward: int  # Summed over the experts that one token visits.
    query: int  # Heads times their width.
    key: int
    unfused_heads: int = 0  # Heads that keep a whole matrix of attention weights.


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that decides a run's memory, apart from its plan."""

    model: ModelSize
    settings: Settings
    prompt_tokens: int  # Of the longest prompt.
    max_tokens: int
    device: str
    bf16: bool
    processes: int = 1

    @property
    def prompts(self) -> int:
        """A process's share of a step."""
        return math.ceil(self.settings.batch / self.processes)

    @property
    def trained(self) -> int:
        if self.settings.lora_rank:
            return self.settings.lora_rank * self.model.adapter_width
        return self.model.parameters

    @property
    def number(self) -> int:
        """The size of a number that a matrix product takes or gives."""
        return 2 if self.bf16 else _FP32

    @property
    def copy_cost(self) -> float:
        """The memory of a sample's copy of a prompt token, over that of computing the token."""
        return 2 * (self.model.query + self.model.key) * self.number / _layer_activations(self)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How a step is cut up. It changes the rounding, and nothing else. By default nothing is cut."""

    shard: bool = False
    recompute: bool = False
    sample_rows: int = sys.maxsize  # Sequences that are sampled together.
    logit_rows: int = sys.maxsize  # Tokens whose logits exist together.
    pass_tokens: float = math.inf  # Tokens of one forward and backward pass.
    passes: int = 1  # At least.
    copy_cost: float = 1.0

    @property
    def shares_prompts(self) -> bool:
        """A replayed layer would write its cache twice, and FSDP misses gradients that flow through a cache."""
        return not (self.shard or self.recompute)


def pass_tokens(rows: int, group: int, prompt: int, completion: int, copy_cost: float) -> float:
    """What a pass over `rows` sequences holds, when each prompt is computed once and copied to its group."""
    return math.ceil(rows / group) * prompt * (1 - copy_cost) + rows * (prompt * copy_cost + completion)


class Estimate(NamedTuple):
    """For one process. Its phases never overlap, so only the largest adds to the peak."""

    libraries: float
    state: float  # Weights, the optimiser and the reference model.
    sampling: float
    learning: float  # Gradients, activations and logits.
    saving: float

    @property
    def peak(self) -> float:
        return self.libraries + self.state + max(self.sampling, self.learning, self.saving)


def estimate(job: Job, plan: Plan) -> Estimate:
    """For the worst step, in which the prompts are the longest and no completion ends early."""
    shards = job.processes if plan.shard else 1
    gradients = _FP32 * job.trained / shards
    working = _working_copy(job, plan)
    passing = activations(job, plan) + _logits(job, plan) + _unreduced_gradients(job, plan)
    return Estimate(
        libraries=_LIBRARIES[job.device],
        state=_state(job) / shards,
        sampling=working + _SLACK * _sampling(job, plan),
        learning=working + gradients + _SLACK * passing,
        saving=_saving_on_cpu(job, plan) if job.device == "cpu" else 0,
    )


def host_memory(job: Job) -> int:
    """What the first process needs beside a GPU: a checkpoint, or the trained weights and the model that takes them."""
    return _FP32 * max(3 * job.trained, job.trained + job.model.parameters)


def activations(job: Job, plan: Plan) -> float:
    model, layer = job.model, _layer_activations(job)
    if plan.recompute:
        return plan.pass_tokens * (model.layers * model.hidden * _FP32 + 2 * layer)
    # The layer that the backward pass has reached also holds gradients.
    return plan.pass_tokens * (model.layers + 1) * layer


def _state(job: Job) -> int:
    """What is trained stays in fp32, and has Adam's two moments."""
    trained = 3 * _FP32 * job.trained
    if job.settings.lora_rank:
        return trained + job.number * job.model.parameters
    return trained + (_FP32 * job.model.parameters if job.settings.kl else 0)


def _working_copy(job: Job, plan: Plan) -> int:
    """The weights as the matrix products take them: gathered from the shards, or cast by autocast."""
    if plan.shard:
        embeddings = 2 * job.model.vocabulary * job.model.hidden
        of_reference = embeddings + 2 * job.model.layer_parameters if job.settings.kl else 0
        return job.number * (job.model.parameters + of_reference)
    return job.number * job.trained if job.bf16 else 0


def _layer_activations(job: Job) -> int:
    """What one layer keeps of one token for the backward pass."""
    model, length = job.model, job.prompt_tokens + job.max_tokens
    norms = 6 * model.hidden * _FP32
    attention = (4 * model.query + 2 * model.key + length) * job.number
    weights = 2 * model.unfused_heads * length * _FP32
    return norms + attention + weights + 4 * model.feed_forward * job.number


def _logits(job: Job, plan: Plan) -> float:
    """A chunk's log-probabilities, and the gradients of those and of its logits."""
    return 3 * min(plan.logit_rows, plan.pass_tokens) * job.model.vocabulary * _FP32


def _unreduced_gradients(job: Job, plan: Plan) -> int:
    """Whole gradients on their way into the sum: the output layer's, and under FSDP those that wait to be scattered."""
    if job.settings.lora_rank:
        return 0
    head = job.model.vocabulary * job.model.hidden
    waiting = 2 * head + 2 * job.model.layer_parameters if plan.shard else 0
    return _FP32 * (2 * head + waiting)


def _sampling(job: Job, plan: Plan) -> int:
    model = job.model
    # Autocast leaves keys in the type of the weights.
    weights_in_bf16 = job.bf16 and (plan.shard or job.settings.lora_rank)
    cached = 2 * model.key * (2 if weights_in_bf16 else _FP32)
    cache = (model.layers + 1) * cached * (job.prompt_tokens + job.max_tokens)
    reading_the_prompt = job.prompt_tokens * _layer_activations(job)
    choosing = 4 * model.vocabulary * _FP32
    return plan.sample_rows * (cache + reading_the_prompt + choosing)


def _saving_on_cpu(job: Job, plan: Plan) -> float:
    if plan.shard:
        return host_memory(job)
    return (_FP32 - job.number) * job.model.parameters  # An adapter is merged in fp32.
