// Powers and roots.
#include "fusion/kernel/math/functions.h"

val hlo_math_rsqrt(const val *arguments) { return quo(num(arguments[0], 1), root(arguments[0])); }

// Halley's step toward the cube root of v, which triples y's correct digits. Written as a
// correction, it finds an exact root exactly.
static val refine_cube_root(val y, val v) {
  val residual = mad(neg(mul(y, y)), y, v);
  return mad(y, quo(residual, mad(residual, num(v, -2), mul(v, num(v, 3)))), y);
}

val hlo_math_cbrt(const val *arguments) {
  val x = magnitude(arguments[0]);
  hlo_normalized a = hlo_math_normalize(x, true);
  // x = v 8^n, for v in [3/8, 3).
  val n = nearest_whole(a.shift, -1.0 / 3);
  val v = mul(a.mantissa, hlo_math_power_of_two(mad(n, num(x, -3), neg(a.shift))));
  val y = refine_cube_root(hlo_math_polynomial(v, CBRT), v);
  if (x->type == HLO_F64) y = refine_cube_root(y, v);
  y = with_sign(mul(y, hlo_math_power_of_two(n)), arguments[0]);
  return choose(lt(x, add(x, x)), y, arguments[0]);  // zero, infinity and NaN are their own roots
}

// ---- x^y = exp(y log x). The product's error is magnified by its size, which reaches 745, so the
// logarithm needs about ten more bits than a float has.

static hlo_pair times(hlo_pair a, val b) {
  hlo_pair product = exact_product(a.high, b);
  return (hlo_pair){product.high, mad(a.low, b, product.low)};
}

// `a` is the larger, or zero.
static hlo_pair plus(hlo_pair a, hlo_pair b) {
  hlo_pair sum = exact_sum(a.high, b.high);
  return (hlo_pair){sum.high, add(add(a.low, b.low), sum.low)};
}

// log m = r + r^3 (1 / 12 + ...), for r = 2 (m - 1) / (m + 1).
static hlo_pair long_log_near_one(val m) {
  val one = num(m, 1), half = num(m, 0.5), f = sub(m, one);
  val r = quo(f, mad(m, half, half)), half_r = mul(r, half);
  // What the rounding of r takes from the logarithm.
  val remainder = mad(neg(half_r), f, sub(f, r));
  val lost = quo(remainder, add(half_r, one));

  hlo_pair z = exact_product(r, r), cube = times(z, r);
  val series = mad(z.high, hlo_math_polynomial(z.high, LONG_LOG), part(m, TWELFTH, 1));
  hlo_pair factor = exact_sum(part(m, TWELFTH, 0), series), tail = times(cube, factor.high);
  tail.low = mad(cube.high, factor.low, tail.low);
  return plus((hlo_pair){r, lost}, tail);
}

static hlo_pair long_log(val x) {
  hlo_normalized a = hlo_math_normalize(x, true);
  hlo_pair whole = times((hlo_pair){neg(part(x, LN_2, 0)), neg(part(x, LN_2, 1))}, a.shift);
  return plus(whole, long_log_near_one(a.mantissa));
}

val hlo_math_long_exp(hlo_pair t) {
  val x = clamp(exp_floor(t.high), t.high, exp_ceiling(t.high));
  val n = nearest_whole(x, M_LOG2E), r = mad(n, neg(part(x, LN_2, 0)), x);
  val r_low = mad(n, neg(part(x, LN_2, 1)), choose(eq(x, t.high), t.low, num(x, 0)));
  hlo_pair e = exact_sum(num(x, 1), r);
  val square = mul(r, r);
  e.low = mad(square, hlo_math_polynomial(r, EXPM1), e.low);
  e.low = mad(r_low, add(e.high, e.low), e.low);
  return hlo_math_scale(add(e.high, e.low), n);
}

val hlo_math_pow(const val *arguments) {
  val x = arguments[0], y = arguments[1], size = magnitude(x);
  val zero = num(x, 0), one = num(x, 1);
  val power = hlo_math_long_exp(times(long_log(size), y));
  power = choose(eq(size, one), one, power);
  power = choose(eq(y, zero), one, power);

  val signed_power = with_sign(power, x);
  val if_whole = choose(is_even(y), power, signed_power);
  val negative = lt(x, zero), complex_root = bit_and(negative, lt(size, num(x, INFINITY)));
  val if_fraction = choose(complex_root, num(x, NAN), power);
  return choose(is_whole(y), if_whole, if_fraction);
}
