"""Calls of jax.lax, jax.nn, jax.ops and jax.image."""

# ruff: noqa: F403, F405

from catalogue import *
from jax import lax

CASES = []
add = Table("jax.lax", CASES)

add("sin cos exp exp2 expm1 sinh cosh tanh logistic atan asinh square neg", INEXACT, X)
add("tan asin acos atanh", INEXACT, UNIT)
add("log log1p sqrt rsqrt acosh reciprocal", INEXACT, POSITIVE)
add("abs sign floor ceil round cbrt erf erfc is_finite bessel_i0e bessel_i1e", FLOATS, X)
add("erf_inv", FLOATS, UNIT)
add("lgamma digamma", FLOATS, POSITIVE)
add("igamma igammac igamma_grad_a random_gamma_grad", (f32, f64), POSITIVE, POSITIVE)
add("zeta", (f32, f64), of(5, low=2, high=5), of(5, low=1))
add("polygamma", (f32, f64), POSITIVE, call=lambda f, x: f(jnp.full_like(x, 2), x))
add("betainc", (f32, f64), POSITIVE, POSITIVE, UNIT)
add("real imag conj", (c64, c128), X)
add("complex atan2 nextafter", (f32, f64), X, X)
add("add sub mul max min eq ne", NUMBERS, X, X)
add("lt le gt ge", REALS, X, X)
add("div rem", REALS, of(3, 5, low=-90, high=90), POSITIVE)
add("pow", INEXACT, POSITIVE, X)
add("integer_pow", NUMBERS, X, y=3)
add("clamp", REALS, of(high=0), X, of(low=3, high=4))
add("bitwise_not clz population_count", INTEGERS, of(9, low=-99, high=99))
add("bitwise_and bitwise_or bitwise_xor", (b, *INTEGERS), X, X)
add("shift_left shift_right_arithmetic shift_right_logical", INTEGERS, X, of(3, 5, high=40))
add("convert_element_type", REALS, X, new_dtype=f16)
add(
    "bitcast_convert_type", (f32, i32), of(4, 2), call=lambda f, x: [f(x, u32), f(x, u8), f(x, i16)]
)
add("reduce_precision", FLOATS, X, exponent_bits=4, mantissa_bits=3)
add("select", ANY, MASK, X, X)
add("select_n", ANY, indices(3, 3, 5), X, X, X)
add("stop_gradient optimization_barrier", ANY, X)

add("broadcast", ANY, X, sizes=(2,))
add("broadcast_in_dim", ANY, X, shape=(3, 2, 5), broadcast_dimensions=(0, 2))
add("broadcast_to_rank", USUAL, X, rank=4)
add("iota", NUMBERS, of(), call=lambda f, x: f(x.dtype, 7))
add("broadcasted_iota", NUMBERS, of(), call=lambda f, x: f(x.dtype, (3, 4), 0))
add("reshape", ANY, CUBE, new_sizes=(6, 4), dimensions=(1, 0, 2))
add("collapse", USUAL, CUBE, start_dimension=1)
add("squeeze", USUAL, of(3, 1), dimensions=(1,))
add("expand_dims rev", ANY, CUBE, dimensions=(0, 2))
add("transpose", ANY, CUBE, permutation=(2, 0, 1))
add("concatenate", ANY, X, of(2, 5), call=lambda f, *x: f(x, 0))
add("split", USUAL, X, sizes=(2, 0, 3), axis=1)
add("pad", ANY, X, of(), padding_config=((1, -1, 2), (-2, 3, 1)))
add("slice", ANY, X, start_indices=(1, 0), limit_indices=(3, 5), strides=(1, 2))
add("slice_in_dim", USUAL, X, start_index=1, limit_index=3)
add("index_in_dim", USUAL, X, index=2)
add("dynamic_slice", ANY, X, indices(6, 2), slice_sizes=(2, 2))
add("dynamic_slice_in_dim", USUAL, X, indices(4), slice_size=2, axis=1)
add("dynamic_index_in_dim", USUAL, X, indices(3))
add("dynamic_update_slice", ANY, X, of(2, 2), indices(6, 2))
add(
    "dynamic_update_slice_in_dim dynamic_update_index_in_dim",
    USUAL,
    X,
    of(1, 5),
    indices(3),
    axis=0,
)

ROWS = lax.GatherDimensionNumbers((1,), (0,), (0,))
INTO_ROWS = lax.ScatterDimensionNumbers((1,), (0,), (0,))
add("gather", ANY, X, indices(5, 4, 1), dimension_numbers=ROWS, slice_sizes=(1, 3), mode="fill")
add("scatter", ANY, X, fixed([[2], [7], [0]]), X, dimension_numbers=INTO_ROWS)
add(
    "scatter_add scatter_sub scatter_mul scatter_min scatter_max",
    (i32, f32, c64, f64),
    X,
    indices(4, 6, 1),
    of(6, 5),
    dimension_numbers=INTO_ROWS,
)
add(
    "scatter_apply",
    (f32,),
    X,
    indices(4, 6, 1),
    func=jnp.sin,
    dimension_numbers=INTO_ROWS,
    update_shape=(6, 5),
)

add("reduce_sum reduce_prod reduce_max reduce_min", REALS, CUBE, axes=(0, 2))
add("reduce_and reduce_or reduce_xor", (b, i32), CUBE, axes=(1,))
add(
    "reduce",
    USUAL,
    X,
    call=lambda f, x: f(x, x.dtype.type(0), lambda p, q: lax.max(abs(p), abs(q)), (1,)),
)
add("argmax argmin", REALS, X, axis=1, index_dtype=i32)
add("cumsum cumprod cummax cummin", USUAL, of(6, 9, high=2, low=-2), axis=0, reverse=True)
add("cumlogsumexp", (f32, f64), of(3, 40), axis=1)
add("associative_scan", USUAL, of(11), call=lambda f, x: f(lax.add, x))
add(
    "reduce_window",
    USUAL,
    of(6, 9),
    call=lambda f, x: f(x, x.dtype.type(0), lax.add, (2, 3), (1, 2), "SAME"),
)
add("sort", REALS, X, X, call=lambda f, *x: f(x, num_keys=2))
add("sort_key_val", REALS, X, X)
add("top_k", REALS, of(3, 40), k=5)
add("approx_max_k approx_min_k", (f32,), of(3, 40), k=5)

add("dot", NUMBERS, X, of(5, 4))
add("batch_matmul", NUMBERS, CUBE, of(2, 4, 5))
add(
    "dot_general",
    (i8, bf16),
    CUBE,
    CUBE,
    dimension_numbers=(([2], [2]), ([0], [0])),
    preferred_element_type=f32,
)
add("ragged_dot", (f32,), of(6, 4), of(2, 4, 3), fixed([2, 4]))
IMAGE, FILTERS = of(2, 4, 9, 8), of(6, 4, 3, 2)
add("conv", NUMBERS, IMAGE, FILTERS, window_strides=(2, 1), padding="SAME")
add(
    "conv_with_general_padding",
    USUAL,
    IMAGE,
    FILTERS,
    window_strides=(1, 1),
    padding=((2, -1), (0, 1)),
    lhs_dilation=(2, 1),
    rhs_dilation=(1, 2),
)
add(
    "conv_general_dilated",
    USUAL,
    IMAGE,
    of(6, 2, 3, 3),
    window_strides=(1, 2),
    padding="VALID",
    feature_group_count=2,
)
add(
    "conv_general_dilated_patches",
    (f32,),
    IMAGE,
    filter_shape=(2, 2),
    window_strides=(1, 1),
    padding="SAME",
)
add("conv_transpose", (f32,), of(2, 5, 5, 3), of(3, 3, 3, 4), strides=(2, 2), padding="SAME")
add("fft", (c64,), of(2, 12), fft_type=lax.FftType.FFT, fft_lengths=(12,))
add(
    "rng_bit_generator",
    (u32,),
    of(4, high=1e9),
    shape=(3, 5),
    algorithm=lax.RandomAlgorithm.RNG_PHILOX,
)

add("rng_uniform", (f32,), of(high=0), of(low=0), shape=(3,))
add.recent(
    "sinpi cospi tanpi asinpi acospi atanpi exp2m1 log2 log2p1 one_minus_square",
    (f32, f64),
    of(9, low=0.05, high=0.45),
)
add.recent("mulhi", INTEGERS, of(9, low=-99, high=99), of(9, low=-99, high=99))
add.recent("fma fmuladd", (f32, f64), X, X, X)

add("cond", ANY, fixed(True), X, call=lambda f, p, x: f(p, jnp.flip, jnp.sort, x))
add("switch", USUAL, indices(3), X, call=lambda f, i, x: f(i, [jnp.flip, jnp.abs, jnp.square], x))
add("while_loop", USUAL, POSITIVE, call=lambda f, x: f(lambda x: x.sum() < 999, lambda x: x * 2, x))
add("fori_loop", USUAL, indices(9), X, call=lambda f, n, x: f(0, n, lambda i, x: x.at[1].add(i), x))
add("scan", NUMBERS, X, call=lambda f, x: f(lambda c, row: (c + row, c * row), x[0], x))
add("map", USUAL, X, call=lambda f, x: f(jnp.cumsum, x, batch_size=2))

add = Table("jax.lax.linalg", CASES)
add("cholesky lu", SOLVED, positive_definite)
add("triangular_solve", SOLVED, positive_definite, of(2, 3, 5), lower=True, transpose_a=True)
add(
    "tridiagonal_solve",
    (f32,),
    fixed(f32([0, 1, 2, 1])),
    of(4, low=4, high=6),
    fixed(f32([1, 2, 1, 0])),
    of(4, 2),
)
add("cholesky_update", (f32,), positive_definite, of(5), call=lambda f, a, x: f(jnp.triu(a[0]), x))
add("symmetric_product", (f32,), of(4, 3), SQUARE, symmetrize_output=True)
add("qdwh", (f32,), invertible, call=lambda f, a: f(a)[:2])
add("lu_pivots_to_permutation", (i32,), indices(5, 2, 5), permutation_size=5)
add("householder_product", SOLVED, of(5, 3), of(3, low=0, high=1))
add("tridiagonal", (f32,), positive_definite, call=lambda f, a: f(a)[1])

add = Table("jax.nn", CASES)
add("relu relu6 sigmoid softplus sparse_plus sparse_sigmoid soft_sign silu log_sigmoid", FLOATS, X)
add("leaky_relu hard_sigmoid hard_silu hard_tanh elu celu selu gelu squareplus mish", FLOATS, X)
add("softmax log_softmax logsumexp standardize glu", FLOATS, of(3, 40), axis=1)
add("one_hot", (i32,), indices(6, 4), num_classes=5)
add("dot_product_attention", (bf16, f32), *[of(2, 9, 2, 8, low=-1, high=1)] * 3, is_causal=True)

add = Table("jax.ops", CASES)
add(
    "segment_sum segment_prod segment_max segment_min",
    USUAL,
    of(9, 2),
    indices(5, 9),
    num_segments=4,
)

add = Table("jax.image", CASES)
add(
    "resize", (f32,), X, call=lambda f, x: [f(x, (7, 4), m) for m in ("nearest", "linear", "cubic")]
)
