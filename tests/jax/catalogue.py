"""How the tables of public functions are written. Each function is called on several types."""

import importlib
from dataclasses import dataclass
from functools import partial

import jax.numpy as jnp
import numpy as np
from agreement import draw

b, i8, i16, i32, i64 = np.bool_, np.int8, np.int16, np.int32, np.int64
u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64
f16, bf16, f32, f64 = np.float16, jnp.bfloat16, np.float32, np.float64
c64, c128 = np.complex64, np.complex128

FLOATS = (f16, bf16, f32, f64)
INEXACT = (bf16, f32, f64, c64, c128)
INTEGERS = (i8, i32, u16, u32, i64)
REALS = (i8, u32, i32, f16, bf16, f32, f64, i64)
NUMBERS = (i32, u8, bf16, f32, c64, f64)
ANY = (b, i8, i32, bf16, f32, c64, f64)
USUAL = (i32, f32)
SOLVED = (f32, c64, f64)


@dataclass
class Case:
    name: str
    call: object  # of the arrays
    variants: list  # a tuple of arrays for each type
    slack: float


def of(*shape, low=-3.0, high=3.0):
    """An operand of the type under test."""
    return partial(draw, shape=shape, low=low, high=high)


def fixed(array):
    return lambda _: np.asarray(array)


def indices(limit, *shape):
    return lambda _: draw(i32, shape, 0, limit)


def with_nans(dtype):
    x = draw(dtype)
    x[0, 1] = x[2, 3] = np.nan
    return x


def with_specials(dtype):
    return np.array([0, -0.0, np.inf, -np.inf, np.nan, 1.5, -2.5]).astype(dtype)


def ascending(dtype):
    return np.sort(draw(dtype, (9,), -20, 20))


def positive_definite(dtype):
    x = draw(dtype, (2, 5, 5), -1, 1)
    return (x @ x.conj().swapaxes(1, 2) + 3 * np.eye(5)).astype(dtype)


def invertible(dtype):
    return (draw(dtype, (5, 5), -1, 1) + 4 * np.eye(5)[::-1]).astype(dtype)


X, VECTOR, CUBE, SQUARE = of(3, 5), of(7), of(2, 3, 4), of(4, 4)
UNIT, POSITIVE = of(3, 5, low=0.05, high=0.95), of(3, 5, low=1.0, high=6.0)
MASK = fixed(draw(b))


class Table:
    """The cases of one module."""

    def __init__(self, module, cases):
        self.module, self.cases = module, cases

    def __call__(self, names, types, *operands, call=None, slack=1, **keywords):
        """Each function `f` runs as call(f, *arrays), or else as f(*arrays, **keywords)."""
        for name in names.split():
            function = getattr(importlib.import_module(self.module), name)
            bound = partial(call, function) if call else partial(function, **keywords)
            variants = [tuple(operand(dtype) for operand in operands) for dtype in types]
            self.cases.append(Case(f"{self.module}.{name}", bound, variants, slack))

    def recent(self, names, *arguments, **keywords):
        """The same, for functions that older releases of JAX lack."""
        module = importlib.import_module(self.module)
        self(" ".join(n for n in names.split() if hasattr(module, n)), *arguments, **keywords)
