"""Printing and host callbacks through the plugin."""

import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify, io_callback


def ours(x):
    return jax.device_put(x, jax.devices("hlofuse")[0])


@pytest.mark.parametrize("ordered", [False, True])
def test_prints_in_loops_and_branches(ordered, capsys):
    def say(text, x):
        jax.debug.print(text + "{}", x, ordered=ordered)
        return x

    @jax.jit
    def f(x):
        x = lax.fori_loop(0, 2, lambda _, x: say("for", x) + 1, x)
        x = lax.while_loop(lambda x: say("test", x) < 3, lambda x: say("body", x) + 1, x)
        lax.cond(x == 3, lambda: say("yes", x), lambda: say("no", x))
        return x

    assert f(ours(0)) == 3
    jax.effects_barrier()
    assert capsys.readouterr().out.split() == ["for0", "for1", "test2", "body2", "test3", "yes3"]


def test_equal_calls_are_all_made():
    seen = []

    def f(x):
        for _ in range(2):
            jax.debug.callback(lambda x: seen.append(x.tolist()), x)

    jax.jit(jax.vmap(f))(ours(np.arange(2)))
    jax.effects_barrier()
    assert seen == [0, 1, 0, 1]


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.int8, np.bool_, jnp.bfloat16])
def test_pure_callback(dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    want = (x.T, x[0, 1], x[:0])
    shapes = [jax.ShapeDtypeStruct(y.shape, y.dtype) for y in want]

    def host(x, _empty):
        return [np.asarray(x).T, x[0, 1], x[:0]]

    got = jax.jit(lambda x: jax.pure_callback(host, shapes, x, x[:0]))(ours(x))
    for y, wanted in zip(got, want, strict=True):
        np.testing.assert_array_equal(y, wanted, strict=True)


def test_ordered_io_callbacks_in_a_scan():
    stack = []

    def push(x):
        stack.append(int(x))
        return np.int32(len(stack))

    def step(_, x):
        return None, io_callback(push, jax.ShapeDtypeStruct((), np.int32), x, ordered=True)

    f = jax.jit(lambda xs: lax.scan(step, None, xs)[1])
    assert f(ours(np.int32([5, 6]))).tolist() == [1, 2]
    assert f(ours(np.int32([7, 8]))).tolist() == [3, 4]
    assert stack == [5, 6, 7, 8]


def test_a_failure_reaches_the_caller():
    def host(x):
        if x < 0:
            raise ValueError("no negatives")
        return np.float32([x, x]) if x == 0 else x

    f = jax.jit(lambda x: jax.pure_callback(host, jax.ShapeDtypeStruct((), np.float32), x))
    with pytest.raises(Exception, match="ValueError: no negatives"):
        f(ours(np.float32(-1))).block_until_ready()
    with pytest.raises(Exception, match=r"is float32\[2\], not float32\[\]"):
        f(ours(np.float32(0))).block_until_ready()
    assert f(ours(np.float32(2))) == 2


def test_checkify():
    def f(x):
        checkify.check(x > 0, "{x} is too small", x=x)
        return x

    error, _ = jax.jit(checkify.checkify(f))(ours(-3))
    assert "-3 is too small" in error.get()


def test_a_callback_lives_as_long_as_its_executable():
    def host(x):
        return x + 1

    x, alive = ours(np.float32(1)), weakref.ref(host)
    compiled = jax.jit(lambda x, host=host: jax.pure_callback(host, x, x)).lower(x).compile()
    del host
    jax.clear_caches()
    gc.collect()
    assert compiled(x) == 2
    del compiled
    jax.clear_caches()
    gc.collect()
    assert alive() is None
