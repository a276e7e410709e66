"""Factorisations and approximate top-k through the plugin, against JAX's CPU backend."""

import jax
import jax.numpy as jnp
import jax.scipy.linalg as scipy_linalg
import numpy as np
import pytest
from jax import lax


def on(platform, function, *arguments):
    device = jax.devices(platform)[0]
    results = jax.tree.leaves(jax.jit(function)(*jax.device_put(arguments, device)))
    assert all(result.devices() == {device} for result in results)
    return results


def expect_same(function, *arguments):
    tolerance = 2000 * np.finfo(arguments[0].dtype).eps
    pairs = zip(on("hlofuse", function, *arguments), on("cpu", function, *arguments), strict=True)
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)


def random(dtype, *shape):
    re, im = np.random.default_rng(0).standard_normal((2, *shape))
    return (re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype)


def definite(a):
    return a @ a.conj().mT + jnp.eye(a.shape[-1], dtype=a.dtype)


def of_any_matrix(a):
    return (
        lax.linalg.lu(a),
        jnp.linalg.qr(a),
        jnp.linalg.qr(a, mode="complete"),
        scipy_linalg.qr(a, mode="economic", pivoting=True),
        jnp.linalg.svd(a),
        jnp.linalg.svd(a, full_matrices=False),
        jnp.linalg.svdvals(a),
    )


def without_phases(values, *vectors):
    return values, [v * v[..., :1, :].conj() for v in vectors]


def of_a_square_matrix(a):
    form, vectors = lax.linalg.schur(a)
    return (
        [lax.linalg.eigh(a, lower=lower, symmetrize_input=False) for lower in (False, True)],
        [lax.linalg.tridiagonal(a, lower=lower) for lower in (False, True)],
        without_phases(*lax.linalg.eig(a)),
        without_phases(*jnp.linalg.eig(a)),
        jnp.linalg.eigvals(a),
        # A Schur form's other elements depend on the library.
        (vectors @ form @ vectors.conj().mT, vectors.conj().mT @ vectors, jnp.tril(form, -2)),
        jnp.diagonal(lax.linalg.schur(a, compute_schur_vectors=False)[0], axis1=-2, axis2=-1),
        lax.linalg.hessenberg(a),
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_factors_are_those_of_xla(dtype):
    with jax.enable_x64(dtype in ("float64", "complex128")):
        expect_same(of_any_matrix, random(dtype, 2, 7, 4))
        expect_same(of_any_matrix, random(dtype, 3, 20))
        expect_same(of_a_square_matrix, random(dtype, 2, 6, 6))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 2, 2), (1, 1)])
def test_empty_and_tiny_matrices(shape):
    expect_same(
        lambda a: (jnp.linalg.qr(a, mode="complete"), jnp.linalg.svd(a)), random("f", *shape)
    )


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_solvers(dtype):
    def solve(a, b):
        factor = jnp.linalg.cholesky(definite(a))
        return (
            factor,
            jnp.linalg.solve(definite(a), b),
            [scipy_linalg.solve_triangular(factor, b, trans=t, lower=True) for t in "NTC"],
            lax.linalg.triangular_solve(factor.mT, b.mT, unit_diagonal=True),
        )

    expect_same(solve, random(dtype, 9, 9), random(dtype, 9, 2))


def test_a_batch_that_threads_share():
    expect_same(lambda a: jnp.linalg.eigvalsh(definite(a)), random("f", 37, 16, 16) / 4)


def test_gradients_in_a_loop():
    def loss(a):
        def step(total, scale):
            b = definite(scale * a)
            return total + jnp.linalg.slogdet(b)[1] + jnp.linalg.svdvals(b)[0], None

        return lax.scan(step, jnp.float32(0), jnp.float32([0.5, 1]))[0]

    expect_same(jax.grad(loss), random("f", 6, 6))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_matrices_give_nans_in_silence(bad, capfd):
    a = random("f", 6, 6)
    a[2, 2] = bad
    linalg = jnp.linalg
    for result in on("hlofuse", lambda a: (linalg.svd(a), linalg.eigh(a), linalg.eig(a)), a):
        assert np.isnan(result).all()
    on("hlofuse", lambda a: (of_any_matrix(a), of_a_square_matrix(a)), a)
    expect_same(linalg.cholesky, -np.eye(6, dtype="f"))
    assert capfd.readouterr() == ("", "")


def test_approximate_top_k_is_exact():
    x = random("f", 5, 300)
    expect_same(lambda x: (lax.approx_max_k(x, 7), lax.approx_min_k(x, 2, 0)), x)
    values, places = on("hlofuse", lambda x: lax.approx_max_k(x, 7, aggregate_to_topk=False), x)
    np.testing.assert_array_equal(np.take_along_axis(x, np.asarray(places), 1), values)
    np.testing.assert_array_equal(np.asarray(values)[:, :7], -np.sort(-x)[:, :7])
