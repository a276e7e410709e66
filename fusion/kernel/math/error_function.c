// The complement and the inverse of the error function.
#include "fusion/kernel/math/functions.h"

// The exponential magnifies the error of x^2, so that keeps twice the precision.
val hlo_math_erfc(const val *arguments) {
  val x = arguments[0], a = at_most(magnitude(x), by_type(x, 10.2, 27.4));
  val t = quo(a, add(a, num(x, 3)));
  hlo_pair divisor = exact_sum(num(x, 1), add(a, a));
  val lost = quo(divisor.low, divisor.high);
  val excess = mad(t, hlo_math_polynomial(sub(t, num(x, 0.5)), ERFC), neg(lost));
  val bell = hlo_math_long_exp(exact_product(neg(a), a));
  val tail = quo(mad(bell, excess, bell), divisor.high);
  return choose(lt(x, num(x, 0)), sub(num(x, 2), tail), tail);
}

// Of w, for the one x in a thousand that is nearest to 1.
static val erf_inv_tail(const val *arguments) {
  val s = root(arguments[0]), infinity = num(s, INFINITY);
  return choose(eq(s, infinity), s, add(s, hlo_math_polynomial(sub(s, num(s, 4)), ERF_INV_TAIL)));
}

// As Giles found, it is smooth in w = -log(1 - x^2).
val hlo_math_erf_inv(const val *arguments) {
  val x = magnitude(arguments[0]);
  val w = neg(call_unary(HLO_OP_LOG, mad(neg(x), x, num(x, 1))));
  val series = hlo_math_polynomial(sub(w, num(x, 3)), ERF_INV);
  val usual = mad(x, mad(w, series, num(x, 1 / M_2_SQRTPI - 1)), x);
  const hlo_function *tail = hlo_ir_define("erf_inv_tail", erf_inv_tail, 1, &w);
  return with_sign(hlo_ir_rare(gt(w, num(x, 6.25)), usual, tail, &w), arguments[0]);
}
