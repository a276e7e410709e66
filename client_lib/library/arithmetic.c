// Element-wise arithmetic and tests that HLO has no op for.
#include <math.h>

#include "client_lib/library/support.h"

// An infinite scalar saturates to the least or the greatest integer. Each of these two clamps rhs
// to the values that keep the result in range, by bounds that cannot themselves overflow.

hlo_op *hlo_saturating_add(hlo_op *lhs, hlo_op *rhs) {
  if (!hlo_takes_pair("saturating-add", HLO_INTEGERS, lhs, rhs)) return NULL;
  hlo_op *least = hlo_scalar_like(lhs, -INFINITY), *greatest = hlo_scalar_like(lhs, INFINITY);
  hlo_op *low = hlo_sub(least, with_scalar(hlo_min, lhs, 0));
  hlo_op *high = hlo_sub(greatest, with_scalar(hlo_max, lhs, 0));
  return hlo_add(lhs, hlo_clamp(low, rhs, high));
}

hlo_op *hlo_saturating_sub(hlo_op *lhs, hlo_op *rhs) {
  if (!hlo_takes_pair("saturating-sub", HLO_INTEGERS, lhs, rhs)) return NULL;
  if (hlo_type_in(hlo_op_type(lhs), HLO_UNSIGNED)) return hlo_sub(lhs, hlo_min(lhs, rhs));
  hlo_op *low = with_scalar(hlo_sub, with_scalar(hlo_max, lhs, -1), INFINITY);
  hlo_op *high = with_scalar(hlo_sub, with_scalar(hlo_min, lhs, -1), -INFINITY);
  return hlo_sub(lhs, hlo_clamp(low, rhs, high));
}

hlo_op *hlo_squared_difference(hlo_op *lhs, hlo_op *rhs) {
  if (!hlo_takes_pair("squared-difference", HLO_NUMBERS, lhs, rhs)) return NULL;
  hlo_op *wide = widened(lhs), *difference = hlo_sub(wide, widened(rhs));
  return narrowed(hlo_mul(difference, difference), lhs);
}

static hlo_op *is_below_zero_and_above(hlo_op *below, hlo_op *above) {
  hlo_op *negative = with_scalar(hlo_lt, below, 0);
  return hlo_and(negative, with_scalar(hlo_gt, above, 0));
}

// Where a truncated quotient is above the true one.
static hlo_op *rounded_up(hlo_op *remainder, hlo_op *divisor) {
  hlo_op *one_way = is_below_zero_and_above(remainder, divisor);
  return hlo_or(one_way, is_below_zero_and_above(divisor, remainder));
}

hlo_op *hlo_floor_div(hlo_op *lhs, hlo_op *rhs) {
  if (!hlo_takes_pair("floor-div", HLO_NUMBERS, lhs, rhs)) return NULL;
  hlo_op *x = widened(lhs), *y = widened(rhs);
  hlo_op *remainder = hlo_rem(x, y), *quotient = hlo_div(x, y);
  hlo_op *excess = hlo_convert(rounded_up(remainder, y), hlo_op_type(x));
  if (hlo_type_in(hlo_op_type(x), HLO_INTEGERS)) return hlo_sub(quotient, excess);

  // The rounded quotient may reach an integer that the true one does not, as 1 / 0.1 does. It
  // serves only for a zero divisor, and for the sign of a zero result.
  hlo_op *whole = hlo_rint(hlo_sub(hlo_div(hlo_sub(x, remainder), y), excess));
  hlo_op *by_zero = with_scalar(hlo_eq, y, 0);
  hlo_op *special = hlo_or(by_zero, with_scalar(hlo_eq, whole, 0));
  return narrowed(hlo_select(special, hlo_floor(quotient), whole), lhs);
}

hlo_op *hlo_floor_mod(hlo_op *lhs, hlo_op *rhs) {
  if (!hlo_takes_pair("floor-mod", HLO_NUMBERS, lhs, rhs)) return NULL;
  hlo_op *remainder = hlo_rem(lhs, rhs), *wraps = rounded_up(remainder, rhs);
  hlo_op *result = hlo_select(wraps, hlo_add(remainder, rhs), remainder);
  if (hlo_type_in(hlo_op_type(lhs), HLO_INTEGERS)) return result;

  // A zero takes the divisor's sign. These two forms change nothing else, and keep the slope.
  hlo_op *zero = hlo_scalar_like(lhs, 0);
  hlo_op *negative = hlo_neg(hlo_sub(zero, result)), *positive = hlo_add(result, zero);
  return hlo_select(hlo_lt(rhs, zero), negative, positive);
}

hlo_op *hlo_is_nan(hlo_op *x) { return hlo_takes("is-nan", HLO_FLOATS, x) ? hlo_ne(x, x) : NULL; }

hlo_op *hlo_is_inf(hlo_op *x) {
  return hlo_takes("is-inf", HLO_FLOATS, x) ? with_scalar(hlo_eq, hlo_abs(x), INFINITY) : NULL;
}
