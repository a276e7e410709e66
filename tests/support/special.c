#include "special.h"

#include <math.h>

static const long double PI = 3.14159265358979323846264338327950288L;

// Newton's method from zero, which approaches from below. Near 1, erfc keeps the digits.
static long double erf_inv(long double x) {
  if (!(x < 1)) return x == 1 ? INFINITY : NAN;
  long double y = 0, step;
  do {
    step = (x < 0.5 ? x - erfl(y) : erfcl(y) - (1 - x)) * expl(y * y) * sqrtl(PI) / 2;
    y += step;
  } while (step > y * 0x1p-40L);
  return y;
}

// The power series, or the asymptotic one once that is exact.
static long double bessel_i1e(long double x) {
  long double term = x < 30 ? x / 2 * expl(-x) : 1 / sqrtl(2 * PI * x), sum = term;
  for (int k = 1; k < 60; k++) {
    term *= x < 30 ? x * x / (4 * k * (k + 1)) : ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k * x);
    sum += term;
  }
  return sum;
}

// Term by term, with no reflection, until five Bernoulli numbers give the rest.
static long double zeta(long double s, long double q) {
  if (q == INFINITY) return 0;
  if (q <= 0 && q == floorl(q)) return fmodl(s, 2) == 0 ? INFINITY : NAN;
  const long double bernoulli[] = {1.0L / 6, -1.0L / 30, 1.0L / 42, -1.0L / 30, 5.0L / 66};
  int count = 64 - (int)fminl(q, 0);
  long double end = q + count, power = powl(end, -s), sum = power * (end / (s - 1) + 0.5L);
  long double factor = power * s / (2 * end);
  for (int n = 2; n <= 10; n += 2) {
    sum += bernoulli[n / 2 - 1] * factor;
    factor *= (s + n - 1) * (s + n) / ((n + 1) * (n + 2) * end * end);
  }
  for (int k = count - 1; k >= 0; k--) sum += powl(q + k, -s);
  return sum;
}

static long double get(mpfr_srcptr x) { return mpfr_get_ld(x, MPFR_RNDN); }

int exact_erf_inv(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_set_ld(out, copysignl(erf_inv(fabsl(get(x))), get(x)), rounding);
}

int exact_lgamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign;
  return mpfr_lgamma(out, &sign, x, rounding);
}

int exact_digamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_set_d(out, NAN, rounding) : mpfr_digamma(out, x, rounding);
}

int exact_bessel_i1e(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_set_ld(out, copysignl(bessel_i1e(fabsl(get(x))), get(x)), rounding);
}

int exact_zeta(mpfr_ptr out, mpfr_srcptr s, mpfr_srcptr q, mpfr_rnd_t rounding) {
  return mpfr_set_ld(out, zeta(get(s), get(q)), rounding);
}

int exact_polygamma(mpfr_ptr out, mpfr_srcptr n, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_zero_p(n)) return exact_digamma(out, x, rounding);
  long double factor = -1;
  for (int k = 1; k <= get(n); k++) factor *= -k;
  return mpfr_set_ld(out, factor * zeta(get(n) + 1, get(x)), rounding);
}
