"""JAX's transformations and control flow, beside XLA's CPU backend."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from agreement import check, draw
from jax import lax
from jax.experimental import checkify, ode, sparse

f32 = np.float32


def image(x):
    return x.reshape(1, 6, 6, 1)


def pool(x, start, combine):
    return lax.reduce_window(x, start, combine, (3, 2), (2, 2), "SAME")


def gram(x):
    return x @ x.T + 6 * jnp.eye(6)


# Each takes a 6 by 6 matrix.
DIFFERENTIABLE = {
    "chain": lambda x: jnp.tanh(jnp.log1p(jnp.exp(x))) * jnp.arcsinh(x),
    "softmax": lambda x: jax.nn.log_softmax(x) * x,
    "layer_norm": lambda x: jax.nn.standardize(x) * x[0],
    "products": lambda x: jnp.einsum("ij,kj,kl->il", x, x, x),
    "extremes": lambda x: x.max(0) * x.min(1) + x.prod(0),
    "gather": lambda x: x[jnp.array([0, 5, 0]), ::-2],
    "scatter": lambda x: x.at[jnp.array([1, 1, 4])].add(x[:3] ** 2).at[2, 3].set(0),
    "sort": lambda x: jnp.sort(x, 0) * x + lax.top_k(x, 2)[0].sum(),
    "scans": lambda x: jnp.cumsum(x, 0) * jnp.cumprod(x, 1) + lax.cummax(x),
    "pad": lambda x: lax.pad(x, 0.0, ((1, -1, 1), (0, 2, 0))),
    "max_pool": lambda x: pool(x, -jnp.inf, lax.max),
    "sum_pool": lambda x: pool(x, 0.0, lax.add),
    "conv": lambda x: lax.conv_general_dilated(
        image(x), x.reshape(3, 3, 1, 4), (2, 1), "SAME", None, (1, 2), ("NHWC", "HWIO", "NHWC")
    ),
    "depthwise_conv": lambda x: lax.conv_general_dilated(
        x.reshape(2, 3, 6), x[:, None, :2], (1,), "SAME", feature_group_count=3
    ),
    "fft": lambda x: abs(jnp.fft.rfft2(x)),
    "complex": lambda x: (jnp.exp(1j * x) / (x.T + 2j)).real,
    "solve": lambda x: jnp.linalg.solve(gram(x), x),
    "cholesky": lambda x: jnp.linalg.cholesky(gram(x)),
    "slogdet": lambda x: jnp.linalg.slogdet(gram(x))[1],
    "eigvalsh": lambda x: jnp.linalg.eigvalsh(gram(x)),
    "svd": lambda x: jnp.linalg.svd(x, compute_uv=False),
    "scan": lambda x: lax.scan(lambda c, row: (jnp.tanh(x @ c + row), c), x[0], x)[1],
    "nested_loops": lambda x: lax.fori_loop(
        0, 3, lambda i, y: lax.scan(lambda c, r: (c * r, jnp.sin(c + i)), y[0], y)[1], x
    ),
    "cond": lambda x: lax.cond(x[0, 0] > 0, jnp.sin, lambda y: y @ y, x),
    "checkpoint": jax.checkpoint(lambda x: jnp.sin(jnp.sin(x) @ x)),
    "dropout": lambda x: jnp.where(jax.random.bernoulli(jax.random.key(1), 0.7, x.shape), x, 0),
}
each_function = pytest.mark.parametrize("f", DIFFERENTIABLE.values(), ids=DIFFERENTIABLE)


def loss_of(f):
    return lambda x: jnp.square(f(x)).sum()


def matrices(*batch, dtype=f32):
    return draw(dtype, (*batch, 6, 6), -1, 1)


@each_function
def test_reverse_mode(f):
    check(jax.value_and_grad(loss_of(f)), matrices())


@each_function
def test_forward_mode_in_64_bits(f):
    check(lambda x, v: jax.jvp(f, (x,), (v,)), *matrices(2, dtype=np.float64))


@each_function
def test_gradients_of_a_batch(f):
    check(jax.vmap(jax.grad(loss_of(f))), matrices(3))


def test_hessian():
    check(jax.hessian(lambda x: jax.nn.logsumexp(x * x[::-1])), draw(f32, (5,)))


def test_a_batch_of_loops_of_different_lengths():
    def collatz(n):
        def step(state):
            return jnp.where(state[0] % 2, 3 * state[0] + 1, state[0] // 2), state[1] + 1

        return lax.while_loop(lambda state: state[0] > 1, step, (n, 0))[1]

    check(jax.vmap(collatz), np.arange(1, 40, dtype=np.int32))


def test_a_scan_of_no_trips():
    check(lambda x: lax.scan(lambda c, row: (c + row, c), jnp.ones(3), x), draw(f32, (0, 3)))


def test_a_differential_equation():
    check(lambda y: ode.odeint(lambda y, t: -y * t, y, jnp.arange(3.0)), draw(f32, (4,)), slack=10)


def test_a_sparse_product():
    check(lambda x: sparse.BCOO.fromdense(x * (x > 0), nse=30) @ x, matrices())


def test_the_backends_own_generator_is_uniform():
    x = jax.random.uniform(jax.random.key(0, impl="rbg"), (100_000,))
    assert abs(x.mean() - 0.5) < 0.01
    assert abs(x.var() - 1 / 12) < 0.01


def test_checkify_reports_the_first_fault():
    error, _ = jax.jit(checkify.checkify(lambda x: x[9], checkify.index_checks))(jnp.ones(3))
    assert "out-of-bounds" in error.get()


def test_a_mesh_of_one_device():
    mesh = jax.sharding.Mesh(jax.devices(), ("i",))
    rows = jax.sharding.PartitionSpec("i")
    x = jax.device_put(np.arange(4.0), jax.sharding.NamedSharding(mesh, rows))
    constrained = jax.jit(lambda x: lax.with_sharding_constraint(x * 2, x_sharding))
    x_sharding = x.sharding
    np.testing.assert_array_equal(constrained(x), [0, 2, 4, 6])
    summed = jax.shard_map(lambda x: x + lax.psum(x, "i"), mesh=mesh, in_specs=rows, out_specs=rows)
    np.testing.assert_array_equal(summed(x), [0, 2, 4, 6])
    np.testing.assert_array_equal(jax.pmap(lambda x: lax.psum(x, "i"), "i")(x[None]), [x])


@pytest.mark.skipif(not hasattr(lax, "fma"), reason="this JAX lacks it")
def test_fma_rounds_once():
    x = draw(f32, (40,))
    rounding_error = (x.astype(float) ** 2 - x * x).astype(f32)
    np.testing.assert_array_equal(lax.fma(x, x, -(x * x)), rounding_error)
    check(lambda x, y: lax.fmuladd(x, y, y[0]), *draw(jnp.bfloat16, (2, 9)))
