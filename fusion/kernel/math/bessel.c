// The modified Bessel function of order one, scaled by exp(-|x|).
#include "fusion/kernel/math/functions.h"

val hlo_math_bessel_i1e(const val *arguments) {
  val x = magnitude(arguments[0]);
  val near = mul(x, mul(call_unary(HLO_OP_EXP, neg(x)), series_from(0.5, mul(x, x), BESSEL)));
  val u = sub(quo(num(x, 16), x), num(x, 1));
  val far = quo(hlo_math_polynomial(u, BESSEL_TAIL), root(x));
  return with_sign(choose(lt(x, num(x, 8)), near, far), arguments[0]);
}
