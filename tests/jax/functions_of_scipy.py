"""Calls of jax.scipy."""

# ruff: noqa: F403, F405

import jax
from catalogue import *

CASES = []
WIDE = (f32, f64)

add = Table("jax.scipy.special", CASES)
add("erf erfc expit ndtr log_ndtr i0 i0e i1 i1e softmax log_softmax logsumexp", WIDE, X)
add("erfinv logit ndtri entr spence", WIDE, UNIT)
add("gamma gammaln gammasgn digamma factorial sici fresnel", WIDE, POSITIVE)
add("exp1 expi", (f32,), of(4, low=1))
add("beta betaln gammainc gammaincc xlogy xlog1py rel_entr kl_div poch", WIDE, POSITIVE, POSITIVE)
add("betainc", WIDE, POSITIVE, POSITIVE, UNIT)
add("hyp1f1", (f32,), POSITIVE, POSITIVE, UNIT)
add("zeta", WIDE, of(5, low=2, high=5), of(5, low=1))
add("polygamma", WIDE, indices(4, 5), POSITIVE)
add("hyp2f1", (f32,), POSITIVE, POSITIVE, POSITIVE, of(3, 5, low=0, high=0.5))
add.recent("erfcx dawsn cosm1 erfcinv", WIDE, UNIT)
add.recent("boxcox boxcox1p owens_t", WIDE, POSITIVE, UNIT)
add("multigammaln", WIDE, POSITIVE, d=2)

for name in ("norm", "cauchy", "laplace", "logistic", "expon", "uniform"):
    Table(f"jax.scipy.stats.{name}", CASES)("pdf logpdf cdf", (f32,), UNIT)
for name in ("gamma", "chi2", "t", "pareto"):
    Table(f"jax.scipy.stats.{name}", CASES)("pdf logpdf", (f32,), POSITIVE, POSITIVE)
Table("jax.scipy.stats.poisson", CASES)("pmf logpmf cdf", (f32,), indices(9, 5), POSITIVE)
add = Table("jax.scipy.stats.multivariate_normal", CASES)
add("logpdf", WIDE, of(2, 5), of(2, 5), positive_definite)
add = Table("jax.scipy.stats", CASES)
add("mode rankdata sem", USUAL, X)

add = Table("jax.scipy.linalg", CASES)
add("det inv lu lu_factor", SOLVED, invertible)
add("cholesky", SOLVED, positive_definite)
add("expm", SOLVED, of(4, 4, low=-1, high=1))
add("solve", SOLVED, invertible, of(5, 2))
add("solve_triangular", SOLVED, positive_definite, of(2, 5, 3))
add("cho_solve", SOLVED, positive_definite, of(2, 5, 3), call=lambda f, c, x: f((c, True), x))
add("lu_solve", SOLVED, invertible, of(5), call=lambda f, a, x: f(jax.scipy.linalg.lu_factor(a), x))
add("block_diag toeplitz", USUAL, VECTOR, of(4))
add("qr", (f32,), of(6, 4), call=lambda f, a: abs(f(a, mode="r", pivoting=True)[0]))
add("expm_frechet", (f32,), *[of(4, 4, low=-1, high=1)] * 2)
add("solve_sylvester", (f32,), positive_definite, of(5, 5), call=lambda f, a, c: f(a[0], a[1], c))
add("polar", (f32,), invertible, method="svd")
add("eigh_tridiagonal", (f32,), of(6), of(5), eigvals_only=True)
add("schur", (f32,), invertible, call=lambda f, a: f(a)[1] @ f(a)[0] @ f(a)[1].T)
add("hessenberg", (f32,), invertible, call=lambda f, a: abs(f(a)))
add("sqrtm", (f32,), positive_definite, call=lambda f, a: f(a[0]))

add = Table("jax.scipy.sparse.linalg", CASES)
add(
    "cg bicgstab gmres",
    (f32,),
    positive_definite,
    of(5),
    call=lambda f, a, x: f(a[0], x, tol=1e-7)[0],
)
add = Table("jax.scipy.signal", CASES)
add("convolve correlate convolve2d correlate2d fftconvolve", (f32,), of(6, 7), of(3, 2))
add("stft welch", (f32,), of(64), nperseg=16)
add("detrend", (f32,), of(3, 9))
Table("jax.scipy.fft", CASES)("dct idct dctn idctn", WIDE, of(4, 6))
Table("jax.scipy.ndimage", CASES)("map_coordinates", (f32,), X, of(2, 9), order=1)
Table("jax.scipy.integrate", CASES)("trapezoid", (f32,), X)
