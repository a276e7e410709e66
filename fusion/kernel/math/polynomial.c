// Evaluates polynomials.
#include "fusion/kernel/math/functions.h"

// A longer polynomial takes two terms a step: one more multiplication halves the wait for it.
enum { LONGEST_CHAIN = 8 };

// Horner's rule, on the terms from `first` up to `end`.
static val horner(val x, const hlo_series *p, int first, int end) {
  val sum = num(x, p->at[end - 1]);
  for (int i = end - 2; i >= first; i--) sum = mad(sum, x, num(x, p->at[i]));
  return sum;
}

val hlo_math_polynomial(val x, const hlo_series coefficients[2]) {
  const hlo_series *p = series_for(x, coefficients);
  if (p->count <= LONGEST_CHAIN) return horner(x, p, 0, p->count);
  // Neighbours are paired, as they mostly cancel. The first term is added alone and last, so that
  // only one rounding is at the result's full size.
  int i = (p->count - 2) | 1;
  val square = mul(x, x), sum = horner(x, p, i, p->count);
  for (i -= 2; i > 0; i -= 2) sum = mad(sum, square, horner(x, p, i, i + 2));
  return mad(sum, x, num(x, p->at[0]));
}
