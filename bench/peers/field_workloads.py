"""Programs from fields other than machine learning, written as their practitioners write them.

Run them with `compare.py HLOFUSE --workloads field_workloads.py`.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy import ndimage, signal, special

from workloads import Input, Workload, f32

Array = Any  # of NumPy, JAX or PyTorch

# image


def sobel_edges(xp: Any, photo: Array) -> Array:
    rgb = xp.astype(photo, xp.float32) / 255
    grey = 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]
    down = grey[:-2] + 2 * grey[1:-1] + grey[2:]
    across = grey[:, :-2] + 2 * grey[:, 1:-1] + grey[:, 2:]
    dx, dy = down[:, 2:] - down[:, :-2], across[2:] - across[:-2]
    return xp.sqrt(dx * dx + dy * dy)


def unsharp_mask(image: Array) -> Array:
    taps = jnp.exp(-0.5 * (jnp.arange(-4, 5) / 1.5) ** 2)
    taps /= taps.sum()
    blurred = signal.convolve2d(jnp.pad(image, 4, mode="reflect"), taps[None, :], mode="valid")
    blurred = signal.convolve2d(blurred, taps[:, None], mode="valid")
    return jnp.clip(image + 0.8 * (image - blurred), 0, 1)


def rotate_bilinear(image: Array, angle: Array) -> Array:
    cy, cx = (np.array(image.shape) - 1) / 2
    y, x = jnp.indices(image.shape, dtype=image.dtype)
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    source = [cy + cos * (y - cy) - sin * (x - cx), cx + sin * (y - cy) + cos * (x - cx)]
    return ndimage.map_coordinates(image, source, order=1)


def equalize_histogram(image: Array) -> Array:
    cdf = jnp.cumsum(jnp.bincount(image.ravel(), length=256))
    return (cdf * 255 // image.size).astype(jnp.uint8)[image]


# physics


def lennard_jones(xp: Any, positions: Array) -> Array:
    """Forces in a periodic box of side 12, with a soft core."""
    d = positions[:, None, :] - positions[None, :, :]
    d = d - 12 * xp.round(d / 12)
    r2 = xp.sum(d * d, axis=-1, keepdims=True) + 0.5
    s6 = 1 / r2**3
    return xp.sum(xp.where(r2 < 9, 24 * s6 * (2 * s6 - 1) / r2, 0) * d, axis=1)


def lattice_boltzmann(f: Array) -> Array:
    """A D2Q9 step: collision, then streaming."""
    velocities = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    c = jnp.array(velocities, f.dtype)
    weights = jnp.array([1, 4, 1, 4, 16, 4, 1, 4, 1], f.dtype) / 36
    density = f.sum(axis=-1, keepdims=True)
    u = f @ c / density
    cu = u @ c.T
    rest = weights * density * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * (u**2).sum(-1, keepdims=True))
    f -= 1.2 * (f - rest)
    return jnp.stack([jnp.roll(f[..., i], v, (0, 1)) for i, v in enumerate(velocities)], axis=-1)


def acoustic_wave(pressure: Array, courant: Array) -> Array:
    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        before, now = state
        around = sum(jnp.roll(now, shift, axis) for shift in (-1, 1) for axis in range(3))
        return now, 2 * now - before + courant**2 * (around - 6 * now)

    return jax.lax.fori_loop(0, 12, step, (pressure, pressure))[1]


def lorenz_ensemble(start: Array) -> Array:
    def slope(state: Array) -> Array:
        x, y, z = state
        return jnp.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    def runge_kutta(_: Array, state: Array, dt: float = 0.005) -> Array:
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        return state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))

    return jax.vmap(lambda state: jax.lax.fori_loop(0, 80, runge_kutta, state))(start)


# finance


def asian_option(volatility: Array) -> tuple[Array, Array]:
    """A Monte Carlo price over 63 trading days, and its vega."""
    shocks = jax.random.normal(jax.random.key(7), (10_000, 63))

    def price(sigma: Array, dt: float = 1 / 252) -> Array:
        steps = (0.03 - sigma**2 / 2) * dt + sigma * dt**0.5 * shocks
        paths = 100 * jnp.exp(jnp.cumsum(steps, axis=1))
        return jnp.mean(jax.nn.relu(paths.mean(axis=1) - 101)) * jnp.exp(-0.03 * 63 * dt)

    return jax.value_and_grad(price)(volatility)


@jax.vmap
def american_put(strike: Array, volatility: Array) -> Array:
    """A binomial tree of 200 steps over one year."""
    steps = 200
    up, growth = jnp.exp(volatility / steps**0.5), jnp.exp(0.03 / steps)
    p = (growth - 1 / up) / (up - 1 / up)

    def back(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        spot, value = state
        held = (p * jnp.roll(value, -1) + (1 - p) * value) / growth
        return spot * up, jnp.maximum(held, strike - spot * up)

    spot = 100 * up ** (2.0 * jnp.arange(steps + 1) - steps)
    return jax.lax.fori_loop(0, steps, back, (spot, jnp.maximum(strike - spot, 0)))[1][0]


def bond_risk(xp: Any, cash: Array, years: Array, yields: Array) -> tuple[Array, Array, Array]:
    """Price, modified duration and convexity."""
    present = cash * (1 + yields[:, None] / 2) ** (-2 * years)
    price, growth = xp.sum(present, axis=1), 1 + yields / 2
    duration = xp.sum(present * years, axis=1) / (price * growth)
    return price, duration, xp.sum(present * years * (years + 0.5), axis=1) / (price * growth**2)


def backtest(returns: Array, holdings: Array) -> tuple[Array, Array]:
    """Each portfolio's value at risk and deepest drawdown."""
    daily = returns @ (holdings / holdings.sum(axis=0))
    wealth = jnp.cumprod(1 + daily, axis=0)
    return -jnp.quantile(daily, 0.05, axis=0), (1 - wealth / jax.lax.cummax(wealth)).max(axis=0)


# statistics


def kernel_density(xp: Any, grid: Array, sample: Array) -> Array:
    z = (grid[:, None] - sample[None, :]) / 0.15
    return xp.mean(xp.exp(-0.5 * z * z), axis=1) / (0.15 * (2 * np.pi) ** 0.5)


def mixture_em_step(xp: Any, x: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    log_p = -0.5 * xp.sum((x[:, None, :] - means) ** 2 / variances + xp.log(variances), axis=-1)
    share = xp.exp(log_p - xp.amax(log_p, axis=1, keepdims=True))
    share = share / xp.sum(share, axis=1, keepdims=True)
    counts = xp.sum(share, axis=0)[:, None]
    means = share.T @ x / counts
    return means, share.T @ (x * x) / counts - means**2


def bootstrap_interval(sample: Array) -> Array:
    draws = jax.random.choice(jax.random.key(3), sample, (999, len(sample)))
    return jnp.percentile(draws.std(axis=1, ddof=1), jnp.array([2.5, 97.5]))


def count_regression(beta: Array, shape: Array, x: Array, counts: Array) -> Array:
    """The negative binomial log likelihood and its gradient, as a sampler needs them."""

    def log_likelihood(beta: Array, r: Array) -> Array:
        mean = jnp.exp(x @ beta)
        ways = special.gammaln(counts + r) - special.gammaln(r) - special.gammaln(counts + 1)
        return jnp.sum(ways - r * jnp.log1p(mean / r) + counts * jnp.log(mean / (mean + r)))

    return jax.value_and_grad(log_likelihood, (0, 1))(beta, shape)


# signal


def welch_spectrum(recording: Array) -> Array:
    return signal.welch(recording, fs=16_000, nperseg=400, nfft=512)[1]


def fir_decimate(channels: Array, taps: Array) -> Array:
    return jax.vmap(lambda x: jnp.convolve(x, taps, mode="same"))(channels)[:, ::3]


def biquad_filter(samples: Array) -> Array:
    """A second-order Butterworth low-pass filter on each channel."""

    def step(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
        y = 0.0675 * x + state[0]
        return (0.135 * x + 1.143 * y + state[1], 0.0675 * x - 0.4128 * y), y

    rest = jnp.zeros(samples.shape[1], samples.dtype)
    return jax.lax.scan(step, (rest, rest), samples)[1]


def fm_demodulate(xp: Any, iq: Array) -> Array:
    i, q = xp.astype(iq[:, 0], xp.float32), xp.astype(iq[:, 1], xp.float32)
    turn = xp.arctan2(q[1:] * i[:-1] - i[1:] * q[:-1], i[1:] * i[:-1] + q[1:] * q[:-1])
    return xp.mean(xp.reshape(turn, (-1, 5)), axis=1)


def pixels(*shape: int) -> Input:
    return Input(shape, "uint8", 0, 256)


def positive(*shape: int, low: float = 0, high: float = 1) -> Input:
    return f32(*shape, low=low, high=high)


def portable(family: str, function: Callable, *inputs: Input) -> Workload:
    return Workload(family, function.__name__, function, inputs)


def in_jax(family: str, function: Callable, *inputs: Input, tolerance: float = 1e-5) -> Workload:
    return Workload(family, function.__name__, function, inputs, False, tolerance)


WORKLOADS = [
    portable("image", sobel_edges, pixels(1080, 1920, 3)),
    in_jax("image", unsharp_mask, positive(481, 641)),
    # A coordinate near 1000 is rounded by 6e-5 of a pixel, and neighbouring pixels are unrelated.
    in_jax("image", rotate_bilinear, positive(767, 1023), positive(), tolerance=1e-4),
    in_jax("image", equalize_histogram, pixels(900, 1201)),
    portable("physics", lennard_jones, positive(864, 3, high=12)),
    in_jax("physics", lattice_boltzmann, positive(420, 180, 9, low=0.1, high=0.12)),
    in_jax("physics", acoustic_wave, f32(67, 75, 91), positive(67, 75, 91, low=0.2, high=0.5)),
    in_jax("physics", lorenz_ensemble, f32(5000, 3)),
    in_jax("finance", asian_option, positive(low=0.15, high=0.3)),
    in_jax(
        "finance",
        american_put,
        positive(250, low=80, high=120),
        positive(250, low=0.1, high=0.5),
        tolerance=1e-4,  # a rounding of the discount is compounded 200 times
    ),
    portable(
        "finance",
        bond_risk,
        positive(12_500, 60, high=5),
        positive(12_500, 60, high=30),
        positive(12_500, high=0.08),
    ),
    in_jax("finance", backtest, f32(1259, 503, low=-0.04, high=0.04), positive(503, 45)),
    portable("statistics", kernel_density, f32(401), f32(7919)),
    portable(
        "statistics", mixture_em_step, f32(30_000, 13), f32(7, 13), positive(7, 13, low=1, high=2)
    ),
    in_jax("statistics", bootstrap_interval, f32(733)),
    in_jax(
        "statistics",
        count_regression,
        f32(17, low=-0.2, high=0.2),
        positive(low=1, high=4),
        f32(48_842, 17),
        Input((48_842,), "int32", 0, 20),
    ),
    in_jax("signal", welch_spectrum, f32(2, 160_000)),
    in_jax("signal", fir_decimate, f32(2, 48_000), f32(101)),
    in_jax("signal", biquad_filter, f32(44_100, 6)),
    portable("signal", fm_demodulate, Input((1_200_001, 2), "int16", -2048, 2048)),
]
