"""Dots and convolutions from real networks, with their gradients, and two whole networks."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np

from workloads import Input, Workload, f32, gelu, layer_norm, softmax, weight

Array = Any  # of NumPy, JAX or PyTorch
FIRST, LAST = (0, 3, 1, 2), (0, 2, 3, 1)  # where the channels go


def is_torch(xp: Any) -> bool:
    return hasattr(xp, "Tensor")


# ---- Dots


def dot(name: str, left: tuple, right: tuple, turned: str = "", dtype: str = "float32") -> Workload:
    """`turned` names the operands, a and b, that are stored transposed."""

    def product(xp: Any, a: Array, b: Array) -> Array:
        a = xp.swapaxes(a, -1, -2) if "a" in turned else a
        return a @ (xp.swapaxes(b, -1, -2) if "b" in turned else b)

    return Workload("dot", name, product, (Input(left, dtype), Input(right, dtype)))


# ---- Convolutions


@dataclass(frozen=True)
class Layer:
    batch: int
    size: int
    inputs: int
    outputs: int
    window: int
    stride: int = 1
    groups: int = 1
    dilation: int = 1
    channels_first: bool = False  # NCHW and OIHW; otherwise NHWC and HWIO

    def padding(self) -> int:
        return self.window // 2 * self.dilation

    def shapes(self) -> list[tuple[int, ...]]:
        """Of the image, the filter and the result."""
        side = (self.size - 1) // self.stride + 1
        taps, depth = (self.window, self.window), self.inputs // self.groups
        if self.channels_first:
            image = (self.batch, self.inputs, self.size, self.size)
            return [image, (self.outputs, depth, *taps), (self.batch, self.outputs, side, side)]
        image = (self.batch, self.size, self.size, self.inputs)
        return [image, (*taps, depth, self.outputs), (self.batch, side, side, self.outputs)]

    def by_jax(self, x: Array, w: Array) -> Array:
        layouts = ("NCHW", "OIHW", "NCHW") if self.channels_first else ("NHWC", "HWIO", "NHWC")
        padding = [(self.padding(), self.padding())] * 2
        return jax.lax.conv_general_dilated(
            x, w, (self.stride,) * 2, padding, None, (self.dilation,) * 2, layouts, self.groups
        )

    def to_torch(self, x: Array, is_filter: bool = False) -> Array:
        return x if self.channels_first else x.permute((3, 2, 0, 1) if is_filter else FIRST)

    def from_torch(self, x: Array, is_filter: bool = False) -> Array:
        return x if self.channels_first else x.permute((2, 3, 1, 0) if is_filter else LAST)

    def forward(self, xp: Any, x: Array, w: Array) -> Array:
        if not is_torch(xp):
            return self.by_jax(x, w)
        settings = self.stride, self.padding(), self.dilation, self.groups
        return self.from_torch(xp.conv2d(self.to_torch(x), self.to_torch(w, True), None, *settings))

    def gradient(self, by_filter: bool, xp: Any, x: Array, w: Array, g: Array) -> Array:
        if not is_torch(xp):
            return jax.vjp(self.by_jax, x, w)[1](g)[by_filter]
        gradients = xp.ops.aten.convolution_backward(
            self.to_torch(g), self.to_torch(x), self.to_torch(w, True), None, [self.stride] * 2,
            [self.padding()] * 2, [self.dilation] * 2, False, [0, 0], self.groups,
            [not by_filter, by_filter, False],
        )  # fmt: skip
        return self.from_torch(gradients[by_filter], by_filter)


def convolution(name: str, layer: Layer) -> list[Workload]:
    inputs = tuple(f32(*shape) for shape in layer.shapes())
    return [
        Workload("convolution", name, layer.forward, inputs[:2]),
        Workload("convolution", f"{name}_dx", partial(layer.gradient, False), inputs),
        Workload("convolution", f"{name}_dw", partial(layer.gradient, True), inputs),
    ]


def max_pool(window: int, xp: Any, x: Array) -> Array:
    pad = (window - 1) // 2
    if is_torch(xp):
        return xp.max_pool2d(x.permute(FIRST), window, 2, pad).permute(LAST)
    padding = [(0, 0), (pad, pad), (pad, pad), (0, 0)]
    return jax.lax.reduce_window(
        x, -np.inf, jax.lax.max, (1, window, window, 1), (1, 2, 2, 1), padding
    )


def max_pool_gradient(window: int, xp: Any, x: Array, g: Array) -> Array:
    if not is_torch(xp):
        return jax.vjp(partial(max_pool, window, xp), x)[1](g)[0]
    x, g = x.permute(FIRST), g.permute(FIRST)
    settings = [window] * 2, [2, 2], [(window - 1) // 2] * 2, [1, 1], False
    _, chosen = xp.ops.aten.max_pool2d_with_indices(x, *settings)
    return xp.ops.aten.max_pool2d_with_indices_backward(g, x, *settings, chosen).permute(LAST)


# ---- Networks

WIDTH, HEADS, LAYERS, VOCABULARY, TOKENS = 768, 12, 12, 50257, 128
LAYER_INPUTS = (
    f32(WIDTH), f32(WIDTH), weight(WIDTH, 3 * WIDTH), f32(3 * WIDTH, low=-0.1, high=0.1),
    weight(WIDTH, WIDTH), f32(WIDTH, low=-0.1, high=0.1), f32(WIDTH), f32(WIDTH),
    weight(WIDTH, 4 * WIDTH), f32(4 * WIDTH), weight(4 * WIDTH, WIDTH), f32(WIDTH),
)  # fmt: skip


def causal_attention(q: Array, k: Array, v: Array) -> Array:
    xp = jax.numpy
    scores = q @ xp.swapaxes(k, -1, -2) * q.shape[-1] ** -0.5
    return softmax(xp, xp.where(xp.tri(q.shape[-2], dtype=bool), scores, -xp.inf)) @ v


def gpt2(
    ids: Array, embedding: Array, positions: Array, gain: Array, bias: Array, *weights: Array
) -> Array:
    xp = jax.numpy
    x = embedding[ids] + positions
    for first in range(0, len(weights), len(LAYER_INPUTS)):
        g1, b1, w_qkv, b_qkv, w_out, b_out, g2, b2, w_up, b_up, w_down, b_down = weights[
            first : first + len(LAYER_INPUTS)
        ]
        qkv = (layer_norm(xp, x, g1, b1) @ w_qkv + b_qkv).reshape(TOKENS, 3, HEADS, -1)
        heads = causal_attention(*(xp.swapaxes(qkv[:, i], 0, 1) for i in range(3)))
        x = x + xp.swapaxes(heads, 0, 1).reshape(TOKENS, WIDTH) @ w_out + b_out
        x = x + gelu(xp, layer_norm(xp, x, g2, b2) @ w_up, b_up) @ w_down + b_down
    return layer_norm(xp, x, gain, bias) @ embedding.T


def resnet18_layers(batch: int) -> list[Layer]:
    """The stem, then for each block its two convolutions and perhaps a shortcut."""
    layers, size, inputs = [Layer(batch, 224, 3, 64, 7, 2)], 56, 64
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // inputs
        layers += [Layer(batch, size, inputs, outputs, 3, stride)]
        layers += [Layer(batch, size // stride, outputs, outputs, 3)]
        layers += [Layer(batch, size, inputs, outputs, 1, stride)] * (stride > 1)
        size, inputs = size // stride, outputs
    return layers


def resnet18(x: Array, w_classes: Array, *weights: Array) -> Array:
    layers, given = iter(resnet18_layers(len(x))), iter(weights)

    def normalised(x: Array) -> Array:
        y = next(layers).by_jax(x, next(given))
        gain, bias, mean, variance = (next(given) for _ in range(4))
        return (y - mean) * (gain * jax.lax.rsqrt(variance + 1e-5)) + bias

    x = max_pool(3, jax.numpy, jax.nn.relu(normalised(x)))
    for _ in range(8):
        y = normalised(jax.nn.relu(normalised(x)))
        x = jax.nn.relu(y + (x if x.shape == y.shape else normalised(x)))
    return x.mean((1, 2)) @ w_classes


def resnet18_inputs(batch: int) -> tuple[Input, ...]:
    inputs = [f32(batch, 224, 224, 3), weight(512, 1000)]
    for layer in resnet18_layers(batch):
        inputs += [weight(*layer.shapes()[1]), *[f32(layer.outputs)] * 3, f32(layer.outputs, low=1)]
    return tuple(inputs)


network = partial(Workload, "network", portable=False, tolerance=1e-4)

WORKLOADS = [
    dot("bert_qkv", (384, 768), (768, 2304)),
    dot("bert_down", (384, 3072), (3072, 768)),
    dot("vit_up", (197, 768), (3072, 768), "b"),
    dot("vit_scores", (12, 197, 64), (12, 197, 64), "b"),
    dot("vit_values", (12, 197, 197), (12, 197, 64)),
    dot("weight_gradient", (512, 768), (512, 3072), "a"),
    dot("both_turned", (300, 500), (700, 300), "ab"),
    dot("decode", (1, 768), (768, 3072)),
    dot("decode_turned", (1, 2048), (2048, 2048), "b"),
    dot("beams", (4, 1024), (1024, 4096)),
    dot("beams_turned", (5, 1024), (4096, 1024), "b"),
    dot("lstm_gates", (20, 650), (650, 2600)),
    dot("classes", (256, 2048), (2048, 10)),
    dot("low_rank", (1024, 16), (16, 1024)),
    dot("points", (65536, 3), (3, 64)),
    dot("covariance", (50000, 32), (50000, 32), "a"),
    dot("matrix_vector", (3000, 1000), (1000, 1)),
    dot("small", (33, 47), (47, 29)),
    dot("square_f64", (700, 700), (700, 700), dtype="float64"),
    dot("turned_f64", (129, 1001), (513, 1001), "b", "float64"),
    *convolution("stem", Layer(2, 224, 3, 64, 7, stride=2)),
    *convolution("early", Layer(1, 56, 64, 64, 3)),
    *convolution("late", Layer(8, 7, 512, 512, 3)),
    *convolution("strided", Layer(4, 28, 128, 256, 3, stride=2)),
    *convolution("pointwise", Layer(4, 28, 512, 128, 1)),
    *convolution("dilated", Layer(1, 33, 256, 256, 3, dilation=2)),
    *convolution("grouped", Layer(4, 14, 512, 512, 3, groups=32)),
    *convolution("depthwise", Layer(4, 56, 144, 144, 3, groups=144)),
    *convolution("nchw", Layer(4, 28, 128, 128, 3, channels_first=True)),
    *convolution("digits", Layer(64, 14, 6, 16, 5)),
    Workload("convolution", "max_pool", partial(max_pool, 3), (f32(4, 112, 112, 64),)),
    Workload("convolution", "max_pool_dx", partial(max_pool_gradient, 3),
             (f32(4, 112, 112, 64), f32(4, 56, 56, 64))),
    Workload("convolution", "small_pool_dx", partial(max_pool_gradient, 2),
             (f32(64, 28, 28, 32), f32(64, 14, 14, 32))),
    network("long_attention", causal_attention, (f32(2, 8192, 64),) * 3),
    network("gpt2", gpt2,
            (Input((TOKENS,), "int32", 0, VOCABULARY), weight(VOCABULARY, WIDTH),
             weight(TOKENS, WIDTH), f32(WIDTH), f32(WIDTH), *LAYER_INPUTS * LAYERS)),
    network("resnet18", resnet18, resnet18_inputs(1)),
]  # fmt: skip
