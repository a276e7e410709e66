// The definitions of the math functions, and the steps that several of them share.
//
// Each is written once for f32 and f64. A function costs its instruction count twice, to compile
// and to run, so it is as short as 3 ulp allows, and special values are left to fall out of the
// arithmetic where they can. A negation beside a multiply-add is free.
#ifndef HLO_FUSION_KERNEL_MATH_FUNCTIONS_H
#define HLO_FUSION_KERNEL_MATH_FUNCTIONS_H

#include <math.h>

#include "fusion/kernel/math.h"
#include "fusion/kernel/math/coefficients.h"
#include "fusion/kernel/notation.h"

#define HLO_MATH_FUNCTION(opcode, name, count) hlo_definition hlo_math_##name;
#include "fusion/kernel/math/functions.def"
#undef HLO_MATH_FUNCTION

static inline val call_unary(hlo_opcode opcode, val x) { return hlo_math_call(opcode, &x); }

// An infinity is both.
static inline val is_whole(val x) { return eq(round_inward(x), x); }
static inline val is_even(val x) { return is_whole(mul(x, num(x, 0.5))); }

// ---- Numbers that depend on the type of `like`

static inline val by_type(val like, double f32, double f64) {
  return num(like, like->type == HLO_F32 ? f32 : f64);
}
static inline int fraction_bits(val like) { return like->type == HLO_F32 ? 23 : 52; }
static inline const hlo_series *series_for(val like, const hlo_series table[2]) {
  return &table[like->type == HLO_F64];
}
static inline val part(val like, const hlo_series table[2], int i) {
  return num(like, series_for(like, table)->at[i]);
}

// ---- Exponents (fields.c)

// 2^n, for a whole n that makes it normal, or is one too large and makes it infinite.
val hlo_math_power_of_two(val n);
// x * 2^n, rounded once, for a whole n such that x * 2^(n / 2) is exact and 2^(n / 2) is normal.
// If n is not finite, the result is x times zero, infinity or NaN.
val hlo_math_scale(val x, val n);

// mantissa = x * 2^shift, in [0.75, 1.5). The shift is inf for 0, -inf for inf, and NaN for NaN
// and below 0; the mantissa is then of no use, and finite unless the shift is NaN.
typedef struct hlo_normalized {
  val mantissa, shift;
} hlo_normalized;

hlo_normalized hlo_math_normalize(val x, bool may_be_subnormal);

// ---- Reducing an argument

// Adding this rounds a small number to a whole one, which is left in the low bits of the sum.
static inline double rounder(val like) { return ldexp(1.5, fraction_bits(like)); }

static inline val nearest_whole(val x, double factor) {
  val big = num(x, rounder(x));
  return sub(mad(x, num(x, factor), big), big);
}

// x - n * constant, a part at a time. The first step is exact, and x = -0 stays so.
static inline val subtract_multiple(val x, val n, const hlo_series constant[2]) {
  const hlo_series *parts = series_for(x, constant);
  for (int i = 0; i < parts->count; i++) x = mad(n, num(x, -parts->at[i]), x);
  return x;
}

// These keep a NaN.
static inline val at_most(val x, val high) { return lesser(high, x); }
static inline val clamp(val low, val x, val high) { return at_most(greater(low, x), high); }

// Limits beyond which exp x rounds to zero, with room to spare, and to infinity.
static inline val exp_floor(val like) { return by_type(like, -110, -760); }
static inline val exp_ceiling(val like) { return by_type(like, 89, 710); }

// ---- Polynomials (polynomial.c)

val hlo_math_polynomial(val x, const hlo_series coefficients[2]);

// r + r z P(z), which keeps the sign of a zero r.
static inline val odd_series(val r, val z, const hlo_series coefficients[2]) {
  return mad(r, mad(z, hlo_math_polynomial(z, coefficients), num(z, 0)), r);
}
// first + z P(z).
static inline val series_from(double first, val z, const hlo_series coefficients[2]) {
  return mad(z, hlo_math_polynomial(z, coefficients), num(z, first));
}

// ---- Twice the precision

// The number high + low.
typedef struct hlo_pair {
  val high, low;
} hlo_pair;

static inline hlo_pair exact_product(val a, val b) {
  val high = mul(a, b);
  return (hlo_pair){high, mad(a, b, neg(high))};
}

// `a` is a multiple of b's last place, as it is if it is the larger.
static inline hlo_pair exact_sum(val a, val b) {
  val high = add(a, b);
  return (hlo_pair){high, add(sub(a, high), b)};
}

// exp t, within half an ulp before its last rounding, so that a power that a float can hold is
// exact (power.c).
val hlo_math_long_exp(hlo_pair t);

#endif
