// Takes floats apart and scales them: with the target's own instructions if it has them, and
// otherwise with integer arithmetic that leads to the same results.
#include "fusion/kernel/math/functions.h"

static bool has_fields(val x) { return x->function->unit->target.float_fields; }
static int bias(val like) { return like->type == HLO_F32 ? 127 : 1023; }

// An integer whose low bits are those of n + offset.
static val low_bits(val n, int offset) { return as_unsigned(add(n, num(n, rounder(n) + offset))); }

static val from_exponent_field(val field, val like) {
  return bitcast(shl(field, num(field, fraction_bits(like))), like->type);
}

val hlo_math_power_of_two(val n) {
  if (has_fields(n)) return hlo_ir_apply(HLO_IR_SCALE, num(n, 1), n, NULL);
  return from_exponent_field(low_bits(n, bias(n)), n);
}

val hlo_math_scale(val x, val n) {
  if (has_fields(n)) return hlo_ir_apply(HLO_IR_SCALE, x, n, NULL);
  val both = low_bits(n, 2 * bias(n));
  val half = shr(both, num(both, 1));
  val halfway = mul(x, from_exponent_field(half, n));
  return mul(halfway, from_exponent_field(sub(both, half), n));
}

static val exponent(val x) { return hlo_ir_apply(HLO_IR_EXPONENT, x, NULL, NULL); }

// The exponent field of 1, as normalize_bits reads it.
static double field_of_one(val like) { return rounder(like) + bias(like); }

// For a positive, normal x. The shift is counted from the exponent field `origin`.
static hlo_normalized normalize_bits(val x, val origin) {
  uint64_t unit = UINT64_C(1) << fraction_bits(x);
  // Adding half a unit carries into the exponent field from a mantissa of 1.5.
  val bits = as_unsigned(x);
  bits = add(bits, word(bits, unit / 2));
  val mantissa = add(bit_and(bits, word(bits, unit - 1)), as_unsigned(num(x, 0.75)));
  val field = bit_or(shr(bits, num(bits, fraction_bits(x))), as_unsigned(num(x, rounder(x))));
  return (hlo_normalized){bitcast(mantissa, x->type), sub(origin, bitcast(field, x->type))};
}

hlo_normalized hlo_math_normalize(val x, bool may_be_subnormal) {
  if (has_fields(x)) {
    val mantissa = hlo_ir_apply(HLO_IR_MANTISSA, x, NULL, NULL);
    val own = exponent(mantissa);
    return (hlo_normalized){mantissa, sub(own, exponent(x))};
  }
  val normal = x, origin = num(x, field_of_one(x));
  if (may_be_subnormal) {
    val tiny = lt(x, num(x, 0x1p-64));
    normal = choose(tiny, mul(x, num(x, 0x1p64)), x);
    origin = choose(tiny, num(x, field_of_one(x) + 64), origin);
  }
  hlo_normalized result = normalize_bits(normal, origin);
  val zero = num(x, 0), infinity = num(x, INFINITY);
  result.shift = choose(eq(x, infinity), neg(infinity), result.shift);
  val unless_positive = choose(eq(x, zero), infinity, num(x, NAN));
  result.shift = choose(gt(x, zero), result.shift, unless_positive);
  return result;
}
