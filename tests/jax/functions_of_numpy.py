"""Calls of jax.numpy."""

# ruff: noqa: F403, F405

from catalogue import *

CASES = []
add = Table("jax.numpy", CASES)

# Element-wise
add("sin cos exp exp2 expm1 sinh cosh tanh arctan arcsinh sinc", INEXACT, X)
add("tan arcsin arccos arctanh", INEXACT, UNIT)
add("log log2 log10 log1p sqrt arccosh reciprocal", INEXACT, POSITIVE)
add("cbrt deg2rad rad2deg fabs i0 frexp modf spacing", FLOATS, X)
add("ceil floor rint trunc round signbit", REALS, X)
add("abs negative positive square sign conj real imag angle", NUMBERS, X)
add("isfinite isinf isnan isneginf isposinf nan_to_num", FLOATS, with_specials)
add("isreal iscomplex logical_not", (f32, c64), X)
add("invert bitwise_count", INTEGERS, of(3, 5, low=-100, high=100))
add("add subtract multiply maximum minimum", NUMBERS, X, of(5))
add("divide", NUMBERS, X, POSITIVE)
add("floor_divide remainder fmod divmod", (i8, i32, u32, f32, f64), of(3, 5, high=90), POSITIVE)
add("power float_power", NUMBERS, POSITIVE, of(5, low=0))
add("arctan2 hypot copysign nextafter logaddexp logaddexp2 heaviside", FLOATS, X, X)
add("fmax fmin", FLOATS, with_nans, X)
add("ldexp", FLOATS, X, indices(5, 5))
add("equal not_equal less less_equal greater greater_equal", ANY, X, X)
add("logical_and logical_or logical_xor isclose allclose array_equal array_equiv", USUAL, X, X)
add("bitwise_and bitwise_or bitwise_xor gcd lcm", INTEGERS, of(9, high=11), of(9, high=11))
add("left_shift right_shift", INTEGERS, of(9, low=-99, high=99), of(9, low=0, high=70))
add("clip", REALS, X, min=1, max=2)
add("where", ANY, MASK, X, X)
add("select", USUAL, X, X, call=lambda f, x, y: f([x > 1, x < y], [x, y], 7))
add("piecewise", USUAL, X, call=lambda f, x: f(x, [x < 0, x > 1], [jnp.abs, jnp.square, 3]))
add("astype", REALS, X, call=lambda f, x: [f(x, to) for to in (b, i16, i32, f16, bf16, f32, c64)])

# Reductions and scans
add("sum prod mean var std cumsum cumprod cumulative_sum cumulative_prod", NUMBERS, X, axis=1)
add("max min argmax argmin ptp median count_nonzero", REALS, CUBE, axis=1)
add("all any", (b, i32, f32), X, axis=0)
add("nansum nanprod nanmean nanvar nanstd nanmax nanmin", (f32, f64), with_nans, axis=0)
add("nanargmax nanargmin nancumsum nancumprod nanmedian", (f32, f64), with_nans, axis=0)
add("quantile percentile", USUAL, X, q=0.3, axis=1)
add("nanquantile nanpercentile", (f32,), with_nans, q=0.3, axis=1)
add("average", USUAL, X, POSITIVE, call=lambda f, x, w: f(x, 1, w))
add("cov corrcoef diff ediff1d gradient trapezoid", USUAL, X)
add("unwrap", (f32,), of(20, low=-9, high=9))
add("trace diagonal diag tril triu", ANY, SQUARE)

# Shapes
add("ravel transpose matrix_transpose flip fliplr flipud rot90 copy squeeze", ANY, CUBE)
add("atleast_1d atleast_2d atleast_3d diagflat vander", USUAL, VECTOR)
add("zeros_like ones_like unstack", ANY, X)
add("full_like", ANY, X, fill_value=1)
add("reshape", ANY, CUBE, shape=(4, 6))
add("resize", USUAL, CUBE, new_shape=(5, 7))
add("broadcast_to", ANY, VECTOR, shape=(2, 7))
add("broadcast_arrays meshgrid ix_", USUAL, of(1), of(5))
add("expand_dims", USUAL, X, axis=1)
add("swapaxes moveaxis", ANY, CUBE, call=lambda f, x: f(x, 0, 2))
add("rollaxis", USUAL, CUBE, axis=2)
add("permute_dims", USUAL, CUBE, axes=(1, 2, 0))
add("roll", ANY, X, indices(5), axis=1)
add("tile", ANY, X, reps=(2, 3))
add("repeat", USUAL, X, indices(4, 3), axis=0, total_repeat_length=6)
add(
    "concatenate stack hstack vstack dstack column_stack block",
    ANY,
    X,
    X,
    call=lambda f, *x: f([*x]),
)
add("append", USUAL, X, VECTOR)
add("split array_split hsplit vsplit dsplit", USUAL, of(2, 4, 6), indices_or_sections=2)
add("insert", USUAL, VECTOR, call=lambda f, x: f(x, 2, 9))
add("delete", USUAL, VECTOR, obj=np.array([1, 4]))
MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "mean", "maximum", "linear_ramp")
add("pad", (f32,), X, call=lambda f, x: [f(x, ((1, 4), (6, 2)), mode) for mode in MODES])
add("packbits", (b, u8), of(3, 11), axis=1)
add("unpackbits", (u8,), of(3, 2, high=250), axis=1)

# Sources
add("eye identity tri arange", NUMBERS, of(), call=lambda f, x: f(4, dtype=x.dtype) + x)
add("zeros ones", ANY, of(), call=lambda f, x: f((2, 3), x.dtype))
add("full", ANY, of(), call=lambda f, x: f((2, 3), x))
add("linspace logspace geomspace", (f32, f64), of(low=1), of(low=1), num=9)
add(
    "bartlett blackman hamming hanning tril_indices triu_indices diag_indices",
    (f32,),
    call=lambda f: f(9),
)
add("kaiser", (f32,), M=9, beta=3.0)
add("indices", (f32,), dimensions=(2, 3))
add("fromfunction", (f32,), call=lambda f: f(lambda i, j: i * j, (3, 4)))

# Indexing, sorting and sets
add("take", ANY, X, indices(7, 2, 2), axis=1)
add("take_along_axis", ANY, X, indices(5, 3, 2), axis=1)
add("put", USUAL, X, fixed([1, 7]), of(2), inplace=False)
add("put_along_axis", USUAL, X, indices(5, 3, 1), of(3, 1), axis=1, inplace=False)
add("place", USUAL, X, MASK, VECTOR, inplace=False)
add("fill_diagonal", USUAL, SQUARE, of(), inplace=False)
add("choose", USUAL, indices(3, 5), X, mode="clip")
add("compress extract", USUAL, MASK, X, call=lambda f, m, x: f(m.ravel(), x.ravel(), size=9))
add("nonzero flatnonzero argwhere", (b, i32), X, size=9)
add("unravel_index", (i32,), indices(24, 5), shape=(2, 3, 4))
add("ravel_multi_index", (i32,), indices(3, 2, 5), call=lambda f, i: f(tuple(i), (3, 3), "clip"))
add("sort argsort", ANY, of(3, 37))
add("sort_complex lexsort", USUAL, X)
add("partition argpartition", (f32,), of(3, 11), kth=4)
add("searchsorted", REALS, ascending, of(9, low=-20, high=20))
add("digitize", USUAL, of(9, low=-20, high=20), ascending)
add("interp", (f32, f64), of(9, low=-20, high=20), ascending, of(9))
add("bincount", (i32,), indices(6, 30), length=6)
add("histogram histogram_bin_edges", (f32,), of(40), bins=5)
add("histogram2d", (f32,), of(40), of(40), bins=3)
add("histogramdd", (f32,), of(40, 2), bins=3)
add("unique unique_all unique_counts unique_inverse unique_values", USUAL, X, size=8)
add("union1d intersect1d setdiff1d setxor1d", (i32,), VECTOR, of(4), size=6)
add("isin", USUAL, X, VECTOR)
add("apply_along_axis", USUAL, X, call=lambda f, x: f(jnp.cumsum, 0, x))
add("apply_over_axes", USUAL, CUBE, call=lambda f, x: f(jnp.sum, x, (0, 2)))
add("vectorize", USUAL, X, of(5), call=lambda f, *x: f(jnp.dot, signature="(n),(n)->()")(*x))

# Products and polynomials
add("matmul dot", ANY, of(2, 9, 17), of(17, 5))
add("inner outer vdot vecdot kron convolve correlate", NUMBERS, VECTOR, VECTOR)
add("matvec", USUAL, X, of(5))
add("vecmat", USUAL, of(3), X)
add("cross", USUAL, of(5, 3), of(5, 3))
add("tensordot", NUMBERS, CUBE, of(3, 4, 2))
add("einsum", NUMBERS, CUBE, SQUARE, call=lambda f, x, y: f("abi,ij,acj->acb", x, y, x))
add("polyval polyadd polysub polymul", USUAL, VECTOR, of(4))
add("polydiv", (f32,), VECTOR, of(3, low=1))
add("polyder polyint poly", (f32,), VECTOR)
add("polyfit", (f32, f64), of(20), of(20), deg=2, slack=10)
add("roots", (f64,), of(5, low=1), call=lambda f, p: jnp.sort(abs(f(p, strip_zeros=False))))

add = Table("jax.numpy.fft", CASES)
add("fft ifft fft2 ifft2 fftn ifftn irfft irfft2 irfftn hfft", (c64, c128), of(3, 8, 10))
add("rfft rfft2 rfftn ihfft", (f32, f64), of(3, 7, 16))
add("fftshift ifftshift", USUAL, X)
add("fftfreq rfftfreq", (f32,), n=9)


def recompose_eig(f, a):
    values, vectors = f(a)
    return (vectors * values[..., None, :]) @ jnp.linalg.inv(vectors)


def recompose_svd(f, a):
    u, s, vh = f(a, full_matrices=False)
    return s, (u * s) @ vh


add = Table("jax.numpy.linalg", CASES)
add("cholesky det slogdet inv eigvalsh", SOLVED, positive_definite)
add("solve", SOLVED, invertible, of(5, 2))
add("pinv svdvals cond matrix_rank norm matrix_norm vector_norm", SOLVED, invertible)
add("matrix_power", SOLVED, invertible, n=-3)
add("lstsq", SOLVED, of(7, 3), of(7, 2), slack=10)
add("qr", SOLVED, of(2, 6, 4), call=lambda f, a: (abs(f(a)[1]), f(a)[0] @ f(a)[1]))
add("svd", SOLVED, of(6, 4), call=recompose_svd)
add("eigh", SOLVED, positive_definite, call=recompose_eig)
add("eig", SOLVED, invertible, call=recompose_eig, slack=10)
add("eigvals", SOLVED, invertible, call=lambda f, a: jnp.sort(abs(f(a))))
add("multi_dot", USUAL, X, of(5, 2), of(2, 6), call=lambda f, *x: f(x))
add("tensorinv", (f32,), invertible, ind=1)
add("tensorsolve", (f32,), invertible, of(5))
