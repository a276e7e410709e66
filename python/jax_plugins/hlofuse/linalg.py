"""Lowers JAX's factorisations to hlofuse's LAPACK targets, and approximate top-k to top-k."""

import importlib.machinery
import importlib.util
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
from jax import lax
from jax._src.lax import linalg as primitives
from jax.interpreters import mlir

Shapes = Sequence[jax.ShapeDtypeStruct]
Arrays = Sequence[jax.Array]


def _call(name: str, config: str, shapes: Shapes, *operands: jax.Array) -> Arrays:
    target = jax.ffi.ffi_call(
        f"hlofuse.{name}", shapes, custom_call_api_version=2, legacy_backend_config=config
    )
    return target(*operands)


def _plain(name: str, shapes: Shapes, *operands: jax.Array, **_: Any) -> Arrays:
    return _call(name, "", shapes, *operands)


def _refuse_subset(name: str, subset: tuple[int, int] | None, count: int) -> None:
    if subset not in (None, (0, count)):
        raise NotImplementedError(f"{name}: hlofuse does not support subset_by_index")


def _eigh(
    shapes: Shapes, a: jax.Array, *, lower: bool, subset_by_index: tuple[int, int] | None, **_: Any
) -> Arrays:
    _refuse_subset("eigh", subset_by_index, a.shape[-1])
    return _call("eigh", "lower" if lower else "upper", shapes, a)


def _svd(
    shapes: Shapes,
    a: jax.Array,
    *,
    full_matrices: bool,
    compute_uv: bool,
    subset_by_index: tuple[int, int] | None,
    **_: Any,
) -> Arrays:
    _refuse_subset("svd", subset_by_index, min(a.shape[-2:]))
    return _call("svd", ("full" if full_matrices else "thin") if compute_uv else "", shapes, a)


def _eig(
    shapes: Shapes,
    a: jax.Array,
    *,
    compute_left_eigenvectors: bool,
    compute_right_eigenvectors: bool,
    **_: Any,
) -> Arrays:
    sides = ["left"] * compute_left_eigenvectors + ["right"] * compute_right_eigenvectors
    return _call("eig", " ".join(sides), shapes, a)


def _schur(
    shapes: Shapes, a: jax.Array, *, compute_schur_vectors: bool, sort_eig_vals: bool, **_: Any
) -> Arrays:
    if sort_eig_vals:
        raise NotImplementedError("schur: hlofuse does not sort the eigenvalues")
    return _call("schur", "vectors" if compute_schur_vectors else "", shapes, a)


def _tridiagonal(shapes: Shapes, a: jax.Array, *, lower: bool) -> Arrays:
    return _call("tridiagonal", "lower" if lower else "upper", shapes, a)


def _top_k(
    shapes: Shapes, x: jax.Array, *, reduction_dimension: int, is_max_k: bool, **_: Any
) -> Arrays:
    count = shapes[0].shape[reduction_dimension]
    values, places = lax.top_k(x if is_max_k else -x, count, axis=reduction_dimension)
    return values if is_max_k else -values, places


def _lower(rule: Callable[..., Arrays], ctx: Any, *operands: Any, **parameters: Any) -> Any:
    shapes = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in ctx.avals_out]
    return mlir.lower_fun(partial(rule, shapes))(ctx, *operands, **parameters)


def scipy_lapack() -> str:
    """Names SciPy's LAPACK by a module that links to it, and loads neither. Empty without one."""
    scipy = importlib.util.find_spec("scipy")
    roots = scipy.submodule_search_locations if scipy else None
    folders = [f"{root}/linalg" for root in roots or []]
    module = importlib.machinery.PathFinder.find_spec("cython_lapack", folders)
    return (module and module.origin) or ""


def register(platform: str) -> None:
    rules: dict[Any, Callable[..., Arrays]] = {
        primitives.eigh_p: _eigh,
        primitives.svd_p: _svd,
        primitives.eig_p: _eig,
        primitives.schur_p: _schur,
        primitives.tridiagonal_p: _tridiagonal,
        lax.approx_top_k_p: _top_k,
    }
    for name in ("lu", "geqrf", "geqp3", "householder_product", "hessenberg"):
        rules[getattr(primitives, f"{name}_p")] = partial(_plain, name)
    for primitive, rule in rules.items():
        mlir.register_lowering(primitive, partial(_lower, rule), platform=platform)
