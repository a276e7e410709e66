// The logarithm of the gamma function, and its derivative. Each has a polynomial up to 4, with its
// zeros and poles factored out, an asymptotic series from there, and a reflection below zero.
#include "fusion/kernel/math/functions.h"

static val is_far(val x) { return ge(x, num(x, 4)); }

// sin(pi r) / pi, for |r| up to a half.
static val sin_pi(val r) { return odd_series(r, mul(r, r), SIN_PI); }

// Of x and lgamma(-x).
static val reflect_lgamma(const val *arguments) {
  val x = arguments[0], sine = sin_pi(sub(x, round_even(x)));
  val reflected = sub(neg(call_unary(HLO_OP_LOG, magnitude(mul(x, sine)))), arguments[1]);
  return choose(is_whole(x), num(x, INFINITY), reflected);
}

val hlo_math_lgamma(const val *arguments) {
  val half = num(arguments[0], 0.5), one = num(half, 1);
  val reflected = lt(arguments[0], neg(half)),
      x = choose(reflected, neg(arguments[0]), arguments[0]);
  // Gamma(x) = Gamma(2 + f) / divisor. The far side uses the same logarithm for log x.
  val two_steps = lt(x, half), stepped = lt(x, num(x, 1.5));
  val f = choose(two_steps, x, sub(x, choose(stepped, one, num(x, 2))));
  val divisor = choose(two_steps, magnitude(mad(x, x, x)), x);
  val logarithm = call_unary(HLO_OP_LOG, divisor);
  val near =
      mad(f, hlo_math_polynomial(sub(f, half), LGAMMA), choose(stepped, neg(logarithm), num(x, 0)));

  val r = quo(one, x);
  val rest =
      mad(r, hlo_math_polynomial(mul(r, r), STIRLING), num(x, LOG_ROOT_TWO_PI[1].at[0] - 0.5));
  val far = mad(sub(x, half), sub(logarithm, one), rest);

  val both[] = {arguments[0], choose(is_far(x), far, near)};
  return hlo_ir_rare(reflected, both[1], hlo_ir_define("reflect_lgamma", reflect_lgamma, 2, both),
                     both);
}

// Of x and digamma(1 - x), which differ by pi cot(pi x).
static val reflect_digamma(const val *arguments) {
  val x = arguments[0], r = sub(x, round_even(x));
  val ratio = quo(sin_pi(sub(num(x, 0.5), magnitude(r))), sin_pi(r));
  return choose(is_whole(x), num(x, NAN), mad(ratio, num(x, -M_PI), arguments[1]));
}

val hlo_math_digamma(const val *arguments) {
  val one = num(arguments[0], 1), reflected = le(arguments[0], num(one, 0));
  val x = choose(reflected, sub(one, arguments[0]), arguments[0]);
  val from_root = sub(sub(x, part(x, DIGAMMA_ROOT, 0)), part(x, DIGAMMA_ROOT, 1));
  val series = hlo_math_polynomial(sub(x, num(x, 2)), DIGAMMA);
  const hlo_series *zero = &DIGAMMA_ROOT[1];
  val slope = mad(quo(x, add(x, one)), series, num(x, 1 / (zero->at[0] + zero->at[1])));
  val near = quo(mul(from_root, slope), x);

  val r = quo(one, x);
  val rest = mad(r, hlo_math_polynomial(mul(r, r), DIGAMMA_TAIL), num(x, -0.5));
  val far = mad(r, rest, call_unary(HLO_OP_LOG, x));

  val both[] = {arguments[0], choose(is_far(x), far, near)};
  return hlo_ir_rare(reflected, both[1], hlo_ir_define("reflect_digamma", reflect_digamma, 2, both),
                     both);
}
