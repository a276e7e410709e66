// The exponential, and the functions made from it. Each writes its argument as n log 2 + r.
#include <float.h>

#include "fusion/kernel/math/functions.h"

typedef struct reduced {
  val n, r;
} reduced;

static reduced reduce(val x) {
  val n = nearest_whole(x, M_LOG2E);
  return (reduced){n, subtract_multiple(x, n, LN_2)};
}

// x = n step + r, for a function that flattens out faster than the error in n step grows.
static reduced reduce_roughly(val x, double step) {
  val n = nearest_whole(x, 1 / step);
  return (reduced){n, mad(n, num(x, -step), x)};
}

val hlo_math_exp(const val *arguments) {
  val x = arguments[0];
  reduced a = reduce(clamp(exp_floor(x), x, exp_ceiling(x)));
  return hlo_math_scale(series_from(1, a.r, EXP), a.n);
}

// power * exp r - 1.
static val scaled_exp_minus_one(val r, val power) {
  val square = mul(r, r);
  val small = mad(square, hlo_math_polynomial(r, EXPM1), r);
  return mad(power, small, sub(power, num(r, 1)));
}

// Beyond this, exp(-x) vanishes beside 1.
static val saturation(val like) { return by_type(like, 20, 40); }

val hlo_math_expm1(const val *arguments) {
  val x = arguments[0];
  reduced a = reduce(clamp(neg(saturation(x)), x, exp_ceiling(x)));
  // 2^n overflows before the result does, and the largest float is near enough to stand for it.
  val power = at_most(hlo_math_power_of_two(a.n), by_type(x, FLT_MAX, DBL_MAX));
  return with_sign(scaled_exp_minus_one(a.r, power), x);
}

// erf x = -expm1(log erfc x), and that logarithm is nearly a parabola.
val hlo_math_erf(const val *arguments) {
  val x = at_most(magnitude(arguments[0]), by_type(arguments[0], 4, 6));
  reduced a = reduce_roughly(mad(neg(x), hlo_math_polynomial(x, ERF), neg(x)), M_LN2);
  return with_sign(scaled_exp_minus_one(a.r, hlo_math_power_of_two(a.n)), arguments[0]);
}

// exp r = (c + r) / (c - r), where c = r coth(r / 2) has a short series.
val hlo_math_sigmoid(const val *arguments) {
  val x = arguments[0];
  reduced a = reduce(clamp(exp_floor(x), x, saturation(x)));
  val c = series_from(2, mul(a.r, a.r), COTH);
  val top = hlo_math_scale(add(c, a.r), a.n);
  return quo(top, add(top, sub(c, a.r)));
}

// The addition formula, with tanh(n log 2 / 2) = (2^n - 1) / (2^n + 1).
val hlo_math_tanh(const val *arguments) {
  val x = arguments[0], one = num(x, 1), limit = mul(saturation(x), num(x, 0.5));
  reduced a = reduce_roughly(clamp(neg(limit), x, limit), M_LN2 / 2);
  val t = odd_series(a.r, mul(a.r, a.r), TANH);
  val power = hlo_math_power_of_two(a.n);
  val above = add(power, one), below = neg(sub(one, power));  // -0 for n = 0, so that -0 survives
  val top = mad(above, t, below);
  return quo(top, mad(below, t, above));
}

// (exp |x| + sign exp -|x|) / 2 = 2^n ((1 + w) / 2 cosh r + (1 - w) / 2 sinh r), w = sign 4^-n.
static val hyperbolic(val x, double sign) {
  reduced a = reduce(at_most(magnitude(x), add(exp_ceiling(x), num(x, 1))));
  val w = hlo_math_power_of_two(greater(mul(a.n, num(x, -2)), num(x, -64)));
  val of_cosh = mad(w, num(x, sign / 2), num(x, 0.5));
  val of_sinh = mad(w, num(x, -sign / 2), num(x, 0.5));
  val z = mul(a.r, a.r);
  val cosh_minus_one = mul(z, hlo_math_polynomial(z, COSH));
  val most = mad(of_sinh, odd_series(a.r, z, SINH), of_cosh);
  return hlo_math_scale(mad(of_cosh, cosh_minus_one, most), a.n);
}

val hlo_math_sinh(const val *arguments) {
  return with_sign(hyperbolic(arguments[0], -1), arguments[0]);
}

val hlo_math_cosh(const val *arguments) { return hyperbolic(arguments[0], 1); }
