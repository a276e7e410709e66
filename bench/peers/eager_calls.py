"""Prints the seconds that 200 different jax.numpy calls take without jit: mostly compiling."""

import time

import jax
import jax.numpy as jnp
import numpy as np

ON_ONE_MATRIX = """
abs negative square sqrt cbrt reciprocal sign exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin
arccos arctan sinh cosh tanh arcsinh arccosh arctanh sinc deg2rad rad2deg ceil floor rint trunc
round signbit isfinite isinf isnan isneginf isposinf nan_to_num frexp modf angle i0 logical_not sum
prod mean var std max min argmax argmin ptp median all any count_nonzero cumsum cumprod nansum
nanprod nanmean nanvar nanstd nanmax nanmin nancumsum nancumprod average cov corrcoef diff ediff1d
gradient trapezoid unwrap trace diagonal diag tril triu ravel transpose flip fliplr flipud rot90
atleast_3d zeros_like ones_like sort argsort unique nonzero histogram
"""
ON_TWO_MATRICES = """
add subtract multiply divide floor_divide remainder fmod divmod power float_power maximum minimum
fmax fmin arctan2 hypot copysign nextafter logaddexp logaddexp2 heaviside equal not_equal less
less_equal greater greater_equal logical_and logical_or logical_xor isclose allclose array_equal
matmul dot inner vdot vecdot tensordot kron append
"""
ON_ONE_VECTOR = """
diagflat vander polyder polyint sort_complex flatnonzero argwhere unstack fabs spacing nanargmax
nanargmin cumulative_sum cumulative_prod histogram_bin_edges unique_counts
"""
ON_TWO_VECTORS = """
outer intersect1d setdiff1d convolve correlate polyval polyadd polysub polymul searchsorted isin
meshgrid union1d
"""
ON_INTEGERS = "bitwise_and bitwise_or bitwise_xor left_shift right_shift gcd lcm take ldexp"
ON_A_LIST = "concatenate stack hstack vstack dstack column_stack block"
ON_A_SIZE = "eye arange tri hamming hanning blackman bartlett"
WITH_AN_INTEGER = "roll tile repeat expand_dims partition argpartition pad delete percentile"


def main() -> None:
    rng = np.random.default_rng(0)
    x, y = map(jax.device_put, rng.random((2, 32, 32), np.float32))
    u, v = map(jax.device_put, rng.random((2, 16), np.float32))
    i, j = map(jax.device_put, rng.integers(1, 9, (2, 16), np.int32))
    groups: list[tuple[str, tuple[object, ...]]] = [
        (ON_ONE_MATRIX, (x,)),
        (ON_TWO_MATRICES, (x, y)),
        (ON_ONE_VECTOR, (u,)),
        (ON_TWO_VECTORS, (u, v)),
        (ON_INTEGERS, (i, j)),
        (ON_A_LIST, ([x, y],)),
        (ON_A_SIZE, (12,)),
        (WITH_AN_INTEGER, (x, 2)),
    ]
    calls = {name: arguments for names, arguments in groups for name in names.split()}
    assert len(calls) == 200, len(calls)
    start = time.perf_counter()
    for name, arguments in calls.items():
        jax.block_until_ready(getattr(jnp, name)(*arguments))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
