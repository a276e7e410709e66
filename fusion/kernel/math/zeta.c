// Hurwitz's zeta function, the sum of (q + k)^-s over k = 0, 1, 2, ..., and polygamma from it.
#include "fusion/kernel/math/functions.h"

// (q + k)^y, for q + k > 0. The power would magnify the rounding of the sum y times, so that is put
// back.
static val shifted_power(const val *arguments) {
  val q = arguments[0], k = arguments[1], y = arguments[2];
  hlo_pair base = exact_sum(greater(q, k), lesser(q, k));
  val rounded = hlo_math_call(HLO_OP_POW, (val[]){base.high, y});
  return mul(rounded, magnitude(mad(y, quo(base.low, base.high), num(y, 1))));
}

// The same for y < 0. As a rare call is never inlined, the power is compiled only once.
static val term(val q, val k, val y) {
  val all[] = {q, k, y};
  const hlo_function *callee = hlo_ir_define("shifted_power", shifted_power, 3, all);
  return hlo_ir_rare(ne(q, num(q, INFINITY)), num(q, 0), callee, all);
}

// zeta(s, q + first), for s > 1 and q + first > 0: a few terms, and Euler and Maclaurin's formula
// for the rest. Where s is too large for that to converge, the rest is too small to matter.
static val sum_from(val s, val q, val first) {
  val one = num(s, 1), zero = num(s, 0);
  int terms = s->type == HLO_F32 ? 3 : 7;
  val end = add(first, num(q, terms)), r = quo(one, add(q, end)), z = mul(r, r);
  const hlo_series *bernoulli = series_for(s, BERNOULLI);
  val series = num(s, bernoulli->at[bernoulli->count - 1]);
  for (int i = bernoulli->count - 1; i > 0; i--) {
    val growth = mul(add(s, num(s, 2 * i - 1)), add(s, num(s, 2 * i)));
    series = mad(mul(growth, z), series, num(s, bernoulli->at[i - 1]));
  }
  series = mad(r, mad(mul(s, r), series, num(s, 0.5)), quo(one, sub(s, one)));
  val scale = term(q, end, sub(one, s));
  val sum = choose(eq(scale, zero), zero, mul(scale, series));
  for (int k = terms - 1; k >= 0; k--) sum = add(sum, term(q, add(first, num(q, k)), neg(s)));
  return sum;
}

// Of s, a q <= 0 and zeta(s, 1 - q). The sum over every whole k, less the terms before the first.
static val reflect_zeta(const val *arguments) {
  val s = arguments[0], q = arguments[1], nan = num(s, NAN), even = is_even(s);
  val right = sum_from(s, q, neg(round_down(q))), left = sum_from(s, neg(q), round_up(q));
  // If both sides overflow, that of the nearer pole wins. Halfway between, they cancel.
  val infinity = num(s, INFINITY), nearer = with_sign(infinity, sub(q, round_even(q)));
  val difference = choose(eq(lesser(right, left), infinity), nearer, sub(right, left));
  difference = choose(is_whole(add(q, q)), num(s, 0), difference);
  val sum = choose(even, sub(add(right, left), arguments[2]), add(difference, arguments[2]));
  val at_pole = choose(even, infinity, nan);
  return choose(is_whole(q), at_pole, choose(is_whole(s), sum, nan));
}

val hlo_math_zeta(const val *arguments) {
  // Beyond this s, every power is 0, 1 or infinite.
  val q = arguments[1], s = at_most(arguments[0], num(q, 0x1p64));
  val zero = num(s, 0), one = num(s, 1), infinity = num(s, INFINITY), reflected = le(q, zero);
  val all[] = {s, q, sum_from(s, magnitude(q), choose(reflected, one, zero))};
  val sum =
      hlo_ir_rare(reflected, all[2], hlo_ir_define("reflect_zeta", reflect_zeta, 3, all), all);
  return choose(gt(s, one), sum, choose(eq(s, one), infinity, num(s, NAN)));
}

// For a whole n >= 0.
static val factorial(val n) {
  bool single = n->type == HLO_F32;
  const void *table = single ? (const void *)FACTORIALS_F32 : FACTORIALS_F64;
  int size = single ? HLO_COUNT(FACTORIALS_F32) : HLO_COUNT(FACTORIALS_F64);
  val listed = lt(magnitude(n), num(n, size));
  val index = cast(choose(listed, magnitude(n), num(n, 0)), HLO_S32);
  return choose(listed, hlo_ir_table_read(n->type, size, table, index), num(n, INFINITY));
}

// (-1)^(n + 1) n! zeta(n + 1, x).
val hlo_math_polygamma(const val *arguments) {
  val n = arguments[0], x = arguments[1];
  val size = mul(factorial(n), hlo_math_call(HLO_OP_ZETA, (val[]){add(n, num(n, 1)), x}));
  val result = choose(is_whole(n), choose(is_even(n), neg(size), size), num(n, NAN));
  return choose(eq(n, num(n, 0)), call_unary(HLO_OP_DIGAMMA, x), result);
}
