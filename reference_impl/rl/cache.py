"""Keys and values that grow in place. The cache in transformers copies them all for each new token."""

from typing import Any

from torch import Tensor
from transformers.cache_utils import DynamicLayer


def reserve(cache: Any, tokens: int) -> None:
    """Make room for so many more tokens. No gradient can pass through the cache afterwards.

    A sliding window or a recurrent state has a size of its own, and is left as it is.
    """
    for at, layer in enumerate(getattr(cache, "layers", [])):
        if type(layer) is DynamicLayer and layer.get_seq_length():
            cache.layers[at] = _ReservedLayer(layer, layer.get_seq_length() + tokens)


class _ReservedLayer(DynamicLayer):  # type: ignore[misc]
    """Its keys and values are the filled part of longer buffers. Unlike in a static cache, attention sees no more."""

    keys: Tensor  # [sequence, head, token, width]
    values: Tensor

    def __init__(self, filled: Any, capacity: int) -> None:
        self.__dict__.update(vars(filled))
        self.capacity = capacity
        self.buffers: tuple[Tensor, Tensor] | None = None

    def update(self, new_keys: Tensor, new_values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        if self.buffers is None:
            self.buffers = self._buffer(self.keys), self._buffer(self.values)
        keys, values = self.buffers
        start = self.keys.shape[-2]
        stop = start + new_keys.shape[-2]
        keys[..., start:stop, :] = new_keys
        values[..., start:stop, :] = new_values
        self.keys, self.values = keys[..., :stop, :], values[..., :stop, :]
        return self.keys, self.values

    def reorder_cache(self, rows: Tensor) -> None:
        super().reorder_cache(rows)
        self.buffers = None

    def _buffer(self, filled: Tensor) -> Tensor:
        buffer = filled.new_empty(*filled.shape[:-2], self.capacity, filled.shape[-1])
        buffer[..., : filled.shape[-2], :] = filled
        return buffer
