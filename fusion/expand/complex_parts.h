// The real arithmetic that the complex functions are written in: short names for the builder's
// ops, exact sums and products, and ways round overflow. Everything is f32 or f64.
#ifndef HLO_FUSION_EXPAND_COMPLEX_PARTS_H
#define HLO_FUSION_EXPAND_COMPLEX_PARTS_H

#include <math.h>

#include "hlo/graph.h"

typedef hlo_op *val;

static inline val num(val like, double x) { return hlo_scalar_like(like, x); }
static inline val add(val a, val b) { return hlo_add(a, b); }
static inline val sub(val a, val b) { return hlo_sub(a, b); }
static inline val mul(val a, val b) { return hlo_mul(a, b); }
static inline val quo(val a, val b) { return hlo_div(a, b); }
static inline val square(val x) { return mul(x, x); }
static inline val plus(val x, double c) { return add(x, num(x, c)); }
static inline val times(val x, double c) { return mul(x, num(x, c)); }
static inline val choose(val condition, val yes, val no) { return hlo_select(condition, yes, no); }
static inline val number_if(val condition, double yes, val no) {
  return choose(condition, num(no, yes), no);
}

static inline val equals(val x, double c) { return hlo_eq(x, num(x, c)); }
static inline val above(val x, double c) { return hlo_gt(x, num(x, c)); }
static inline val below(val x, double c) { return hlo_lt(x, num(x, c)); }
static inline val is_nan(val x) { return hlo_ne(x, x); }
static inline val is_infinite(val x) { return equals(hlo_abs(x), INFINITY); }
static inline val either_infinite(val x, val y) { return hlo_or(is_infinite(x), is_infinite(y)); }
static inline val larger_magnitude(val x, val y) { return hlo_max(hlo_abs(x), hlo_abs(y)); }

// `x`, negated if the sign bit of `sign` is set. The reciprocal tells -0 from +0.
static inline val signed_by(val x, val sign) {
  return choose(below(add(sign, quo(num(sign, 1), sign)), 0), hlo_neg(x), x);
}

// ---- Range

typedef struct float_format {
  int digits;
  double least_normal, greatest;
  // Numbers from 1 / wide to wide can be squared and summed. A factor of 2^shift or 2^-shift, which
  // has exact square and cube roots, brings any other near enough to them.
  double wide;
  int shift;
  double exp_step;  // an integer a little under log(greatest)
} float_format;

static inline float_format format_of(val x) {
  if (hlo_op_type(x) == HLO_F32)
    return (float_format){24, 0x1p-126, 0x1.fffffep127, 0x1p40, 90, 80};
  return (float_format){53, 0x1p-1022, 0x1.fffffffffffffp1023, 0x1p400, 702, 700};
}

// A point (x, y), scaled if it is huge or tiny.
typedef struct scaled {
  val is_huge, is_tiny;
  val length;  // of the scaled point; infinite if either coordinate is
} scaled;

// The scale, to a power.
static inline val scale_to(scaled s, double power) {
  double factor = ldexp(1, (int)lround(format_of(s.length).shift * power));
  return number_if(s.is_huge, 1 / factor, number_if(s.is_tiny, factor, num(s.length, 1)));
}

static inline scaled scale_point(val x, val y) {
  double wide = format_of(x).wide;
  val larger = larger_magnitude(x, y), infinite = either_infinite(x, y);
  scaled s = {hlo_or(above(larger, wide), infinite), below(larger, 1 / wide), x};
  val scale = scale_to(s, 1), squared = add(square(mul(x, scale)), square(mul(y, scale)));
  s.length = number_if(infinite, INFINITY, hlo_sqrt(squared));
  return s;
}

// a * scale / b, in the order that keeps a small `a` from underflowing on the way.
static inline val scaled_quotient(scaled s, val a, val b) {
  val scale = scale_to(s, 1), one = num(a, 1);
  return mul(quo(mul(a, hlo_max(scale, one)), b), hlo_min(scale, one));
}

// The length before scaling, and its logarithm.
static inline val true_length(scaled s) { return mul(s.length, scale_to(s, -1)); }
static inline val log_length(scaled s) {
  double shift = format_of(s.length).shift * log(2);
  val offset = number_if(s.is_huge, shift, number_if(s.is_tiny, -shift, num(s.length, 0)));
  return add(hlo_log(s.length), offset);
}

// e^x as steps[0] * steps[1] * rest, all finite. Where that falls short of e^x, its product with
// any number but zero overflows all the same.
typedef struct growth {
  val steps[2], rest;
} growth;

static inline growth growth_of(val x) {
  double step = format_of(x).exp_step;
  growth g;
  for (int i = 0; i < 2; i++) {
    val is_large = above(x, step);
    g.steps[i] = number_if(is_large, exp(step), num(x, 1));
    x = choose(is_large, plus(x, -step), x);
  }
  g.rest = hlo_exp(hlo_min(x, num(x, step)));
  return g;
}

static inline val grown(val factor, growth g) {
  return mul(mul(mul(factor, g.steps[0]), g.steps[1]), g.rest);
}

// ---- Exact arithmetic

// The rounded result, and what rounding lost.
typedef struct exact {
  val high, low;
} exact;

static inline exact exact_sum(val a, val b) {
  val sum = add(a, b), from_b = sub(sum, a);
  return (exact){sum, add(sub(a, sub(sum, from_b)), sub(b, from_b))};
}

// Dekker's way: the halves of x have so few digits that their products are exact.
static inline exact exact_square(val x) {
  val spread = times(x, ldexp(1, (format_of(x).digits + 1) / 2) + 1);
  val head = sub(spread, sub(spread, x)), tail = sub(x, head), high = square(x);
  return (exact){high, add(add(sub(square(head), high), times(mul(head, tail), 2)), square(tail))};
}

// c + x^2 + y^2, accurate however much cancels.
static inline val plus_squares(val c, val x, val y) {
  exact xx = exact_square(x), yy = exact_square(y);
  exact partial = exact_sum(c, xx.high), whole = exact_sum(partial.high, yy.high);
  exact of_squares = exact_sum(xx.low, yy.low), of_sums = exact_sum(partial.low, whole.low);
  exact lost = exact_sum(of_squares.high, of_sums.high);
  return add(add(whole.high, lost.high), add(add(of_squares.low, of_sums.low), lost.low));
}

#endif
