"""Seeded arrays, and checking that a function gives on hlofuse what it gives on XLA's CPU."""

import contextlib
import itertools

import jax
import jax.numpy as jnp
import numpy as np

# Relative to the largest finite magnitude in the result, since XLA may reorder or fuse roundings.
TOLERANCES = {"bfloat16": 2e-2, "float16": 3e-3, "float32": 1e-5, "float64": 1e-11}
SEEDS = itertools.count()


def draw(dtype, shape=(3, 5), low=-3.0, high=3.0):
    rng = np.random.default_rng(next(SEEDS))
    values = rng.uniform(low, high, shape)
    if jnp.issubdtype(dtype, jnp.complexfloating):
        values = values + 1j * rng.uniform(low, high, shape)
    elif jnp.issubdtype(dtype, jnp.unsignedinteger):
        values = np.abs(values)
    elif jnp.issubdtype(dtype, jnp.bool_):
        values = values > (low + high) / 2
    return np.asarray(values).astype(dtype)


def run_on(platform, function, *arguments):
    device = jax.devices(platform)[0]
    with jax.default_device(device):
        results = jax.jit(function)(*arguments)
        for result in jax.tree.leaves(results):
            assert result.devices() == {device}
        return jax.tree.map(as_numpy, results)


def as_numpy(x):
    return np.asarray(jax.random.key_data(x) if jnp.issubdtype(x.dtype, jax.dtypes.prng_key) else x)


def assert_close(got, want, slack=1):
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for (path, g), w in zip(jax.tree.leaves_with_path(got), jax.tree.leaves(want), strict=True):
        g, w = np.asarray(g), np.asarray(w)
        where = f"result{jax.tree_util.keystr(path)}, {w.dtype}"
        assert (g.shape, g.dtype) == (w.shape, w.dtype), where
        if not jnp.issubdtype(w.dtype, jnp.inexact):
            np.testing.assert_array_equal(g, w, err_msg=where)
            continue
        tolerance = slack * TOLERANCES[jnp.finfo(w.dtype).dtype.name]
        g, w = (x.astype(np.result_type(x.dtype.type(0).item())) for x in (g, w))
        scale = np.abs(w[np.isfinite(w)]).max(initial=0)
        np.testing.assert_allclose(g, w, rtol=0, atol=tolerance * scale, err_msg=where)


def is_wide(arguments):
    return any(x.dtype.name in ("float64", "int64", "uint64", "complex128") for x in arguments)


def check(function, *arguments, slack=1):
    """Any 64-bit argument turns on JAX's 64-bit mode."""
    wide = is_wide(jax.tree.leaves(arguments))
    with jax.enable_x64(True) if wide else contextlib.nullcontext():
        got, want = (run_on(platform, function, *arguments) for platform in ("hlofuse", "cpu"))
    assert_close(got, want, slack)
