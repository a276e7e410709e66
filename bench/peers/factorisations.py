#!/usr/bin/env python3
"""Times the matrix factorisations from JAX, on hlofuse's plugin and on XLA's CPU backend.

Run it with JAX_PLATFORMS=hlofuse,cpu. hlofuse uses SciPy's LAPACK, unless HLOFUSE_LAPACK names
another. Each side is timed in turn for several rounds, and keeps its best median.
"""

import argparse
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

WORKLOADS: dict[str, Callable[[Any], Any]] = {
    "cholesky": jnp.linalg.cholesky,
    "triangular_solve": lambda a: lax.linalg.triangular_solve(a, a, left_side=True, lower=True),
    "solve_vector": lambda a: jnp.linalg.solve(a, a[..., :1]),
    "lu": lax.linalg.lu,
    "qr": jnp.linalg.qr,
    "eigh": jnp.linalg.eigh,
    "svd": jnp.linalg.svd,
    "eig": jnp.linalg.eig,
}
NEEDS_DEFINITE = {"cholesky", "triangular_solve", "eigh"}


def matrices(name: str, batch: int, size: int, dtype: str) -> np.ndarray:
    random = np.random.default_rng(0)
    a = random.standard_normal((batch, size, size))
    if np.dtype(dtype).kind == "c":
        a = a + 1j * random.standard_normal(a.shape)
    if name in NEEDS_DEFINITE:
        a = a @ a.conj().swapaxes(1, 2) / size + np.eye(size)
    return (a[0] if batch == 1 else a).astype(dtype)


def median_seconds(function: Callable[[Any], Any], a: jax.Array, seconds: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        jax.block_until_ready(function(a))
        times.append(time.perf_counter() - start)
    return median(times)


def compare(name: str, a: np.ndarray, seconds: float, rounds: int) -> tuple[float, float]:
    function = jax.jit(WORKLOADS[name])
    sides = [jax.device_put(a, jax.devices(platform)[0]) for platform in ("hlofuse", "cpu")]
    for side in sides:
        jax.block_until_ready(function(side))
    times = [[median_seconds(function, side, seconds) for side in sides] for _ in range(rounds)]
    ours, theirs = np.min(times, axis=0)
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[16, 64, 256, 1024])
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each side in a round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", options.dtype in ("float64", "complex128"))

    print(f"{'workload':18}{'size':>6}{'hlofuse us':>14}{'XLA us':>14}{'speed-up':>10}")
    for name in options.names:
        for size in options.sizes:
            a = matrices(name, options.batch, size, options.dtype)
            ours, theirs = compare(name, a, options.seconds, options.rounds)
            print(f"{name:18}{size:6}{1e6 * ours:14.1f}{1e6 * theirs:14.1f}{theirs / ours:10.2f}")


if __name__ == "__main__":
    main()
