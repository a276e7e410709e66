// Logarithms, and the inverse hyperbolic functions.
#include "fusion/kernel/math/functions.h"

// The logarithm `near_zero` - shift log 2. Special values are all in the shift.
typedef struct logarithm {
  val near_zero, shift;
} logarithm;

// log(1 + f) = 2 atanh s, for s = f / (2 + f). As 2 s = f - s f, the leading term can be exact.
static val log_near_one(val f, val two_plus_f) {
  val s = quo(f, two_plus_f), z = mul(s, s);
  return mad(s, mad(z, hlo_math_polynomial(z, LOG), neg(f)), f);
}

static logarithm log_of(val x) {
  hlo_normalized a = hlo_math_normalize(x, true);
  val f = sub(a.mantissa, num(x, 1));
  return (logarithm){log_near_one(f, add(a.mantissa, num(x, 1))), a.shift};
}

// The rounded 1 + x only picks the shift.
static logarithm log_of_one_plus(val x) {
  val one = num(x, 1), shift = hlo_math_normalize(add(x, one), false).shift;
  val power = hlo_math_scale(one, shift);
  // An infinite shift can make a NaN here, which the minimum removes.
  val f = lesser(mad(x, power, neg(sub(one, power))), one);
  return (logarithm){log_near_one(f, add(f, num(x, 2))), shift};
}

static val natural(logarithm a) { return mad(a.shift, num(a.shift, -M_LN2), a.near_zero); }

val hlo_math_log(const val *arguments) { return natural(log_of(arguments[0])); }

val hlo_math_log1p(const val *arguments) { return natural(log_of_one_plus(arguments[0])); }

val hlo_math_log2(const val *arguments) {
  logarithm a = log_of(arguments[0]);
  return mad(a.near_zero, num(a.shift, M_LOG2E), neg(a.shift));
}

// Two parts of log10 2 make it exact at powers of ten.
val hlo_math_log10(const val *arguments) {
  val x = arguments[0];
  logarithm a = log_of(x);
  val low = mul(a.shift, neg(part(x, LOG10_2, 1)));
  low = mad(a.near_zero, num(x, M_LOG10E), low);
  return mad(a.shift, neg(part(x, LOG10_2, 0)), low);
}

// log(1 + y), for a y that tends to 2 x, and may have overflowed on the way.
static val log_tending_to_twice(val x, val y) {
  val huge = gt(x, num(x, 0x1p60));
  logarithm a = log_of_one_plus(choose(huge, x, y));
  a.shift = choose(huge, sub(a.shift, num(x, 1)), a.shift);
  return natural(a);
}

// x + sqrt(x^2 + 1) = 1 + x + x^2 / (1 + sqrt(x^2 + 1)).
val hlo_math_asinh(const val *arguments) {
  val x = magnitude(arguments[0]), one = num(x, 1);
  val y = mad(x, quo(x, add(root(mad(x, x, one)), one)), x);
  return with_sign(log_tending_to_twice(x, y), arguments[0]);
}

// With x |x| for x^2, the root is NaN for every x below 1.
val hlo_math_acosh(const val *arguments) {
  val x = arguments[0], one = num(x, 1);
  val sinh_of_result = root(mad(x, magnitude(x), neg(one)));
  return log_tending_to_twice(x, add(sub(x, one), sinh_of_result));
}

// (1 + x) / (1 - x) = 1 + 2 x + 2 x^2 / (1 - x). For a huge x that would round to a positive
// number.
val hlo_math_atanh(const val *arguments) {
  val x = at_most(magnitude(arguments[0]), num(arguments[0], 2)), twice = add(x, x);
  val y = mad(twice, quo(x, sub(num(x, 1), x)), twice);
  val half = with_sign(num(x, 0.5), arguments[0]);
  return mul(half, natural(log_of_one_plus(y)));
}
