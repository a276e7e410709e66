"""Two Flax models that train with Optax, for timing and for comparing losses between backends."""

# Flax and Optax are not installed just to be checked against.
# mypy: disable-error-code="import-not-found"

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

Batch = tuple[Any, Any]  # inputs and labels
CLASSES = 10
VOCABULARY = 256


class Transformer(nn.Module):
    width: int
    layers: int

    @nn.compact
    def __call__(self, tokens: jax.Array) -> jax.Array:
        places = jnp.arange(tokens.shape[1])
        x = nn.Embed(VOCABULARY, self.width)(tokens) + nn.Embed(len(places), self.width)(places)
        mask = nn.make_causal_mask(tokens)
        for _ in range(self.layers):
            x += nn.MultiHeadDotProductAttention(num_heads=4)(nn.LayerNorm()(x), mask=mask)
            hidden = nn.gelu(nn.Dense(4 * self.width)(nn.LayerNorm()(x)))
            x += nn.Dense(self.width)(hidden)
        return nn.Dense(VOCABULARY)(nn.LayerNorm()(x))


class ConvolutionalNetwork(nn.Module):
    width: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = nn.max_pool(nn.relu(nn.Conv(self.width, (3, 3))(x)), (2, 2), (2, 2))
        x = nn.avg_pool(nn.relu(nn.Conv(2 * self.width, (3, 3))(x)), (2, 2), (2, 2))
        x = nn.relu(nn.Dense(4 * self.width)(x.reshape(len(x), -1)))
        return nn.Dense(CLASSES)(x)


@dataclass
class Task:
    model: nn.Module
    draw: Callable[[np.random.Generator], Batch]


def counting_text(batch: int, length: int, width: int, layers: int) -> Task:
    """Predicts the next term of arithmetic sequences."""

    def draw(rng: np.random.Generator) -> Batch:
        start, step = rng.integers(VOCABULARY, size=(batch, 1)), rng.integers(1, 4, (batch, 1))
        text = ((start + step * np.arange(length + 1)) % VOCABULARY).astype(np.int32)
        return text[:, :-1], text[:, 1:]

    return Task(Transformer(width, layers), draw)


def noisy_images(batch: int, side: int, width: int) -> Task:
    """Tells which of a few patterns is under the noise."""
    patterns = np.random.default_rng(0).normal(size=(CLASSES, side, side, 3))

    def draw(rng: np.random.Generator) -> Batch:
        labels = rng.integers(CLASSES, size=batch, dtype=np.int32)
        images = 0.5 * patterns[labels] + rng.normal(size=(batch, side, side, 3))
        return images.astype(np.float32), labels

    return Task(ConvolutionalNetwork(width), draw)


class Trainer:
    """One task on one backend. Every trainer of a task starts alike and sees the same batches."""

    def __init__(self, task: Task, platform: str) -> None:
        self.task, self.device = task, jax.devices(platform)[0]
        self.rng = np.random.default_rng(1)
        optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(3e-4))

        def start(inputs: jax.Array) -> Any:
            weights = task.model.init(jax.random.key(0), inputs)
            return weights, optimizer.init(weights)

        def loss(weights: Any, batch: Batch) -> jax.Array:
            logits = task.model.apply(weights, batch[0])
            return optax.softmax_cross_entropy_with_integer_labels(logits, batch[1]).mean()

        def update(state: Any, batch: Batch) -> tuple[Any, jax.Array]:
            weights, moments = state
            value, gradients = jax.value_and_grad(loss)(weights, batch)
            changes, moments = optimizer.update(gradients, moments, weights)
            return (optax.apply_updates(weights, changes), moments), value

        self.update = jax.jit(update, donate_argnums=0)
        with jax.default_device(self.device):
            self.state = jax.device_put(jax.jit(start)(self.next_batch()[0]), self.device)

    def next_batch(self) -> Batch:
        return jax.device_put(self.task.draw(self.rng), self.device)

    def step(self, batch: Batch) -> float:
        """Returns the loss, once the whole step is done."""
        self.state, loss = jax.block_until_ready(self.update(self.state, batch))
        return float(loss)
