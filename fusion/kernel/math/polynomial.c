// Evaluates polynomials.
#include "fusion/kernel/math/functions.h"

// A longer polynomial is split in two: one more multiplication halves the wait for the result.
enum { LONGEST_CHAIN = 8 };

// Horner's rule on the coefficients first, first + stride, ...
static val horner(val x, const hlo_series *p, int first, int stride) {
  val coefficient = num(x, p->at[first]);
  if (first + stride >= p->count) return coefficient;
  return mad(horner(x, p, first + stride, stride), x, coefficient);
}

val hlo_math_polynomial(val x, const hlo_series coefficients[2]) {
  const hlo_series *p = series_for(x, coefficients);
  if (p->count <= LONGEST_CHAIN) return horner(x, p, 0, 1);
  // The first coefficient is added last, so that only one rounding is at the result's full size.
  val square = mul(x, x);
  val odd = horner(square, p, 1, 2), even = horner(square, p, 2, 2);
  return mad(mad(even, x, odd), x, num(x, p->at[0]));
}
