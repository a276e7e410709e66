// Conversions between element types. Each rounds once, and saturates on the way to an integer.
#include <math.h>

#include "fusion/kernel/bitwise.h"
#include "fusion/kernel/elementwise.h"
#include "fusion/kernel/notation.h"

enum { F32_INFINITY = 0x7f800000, F16_INFINITY = 0x7c00, REBIAS = (127 - 15) << 23 };

static val from_f16(val const *arguments) {
  val half = cast(arguments[0], HLO_U32);
  val size = bit_and(half, word(half, 0x7fff));
  val moved = shl(size, num(half, 13));
  val subnormal = cast(as_signed(size), HLO_F32);
  subnormal = as_unsigned(mul(subnormal, num(subnormal, 0x1p-24)));
  val finite = choose(lt(size, word(half, 0x400)), subnormal, add(moved, word(half, REBIAS)));
  val bits =
      choose(lt(size, word(half, F16_INFINITY)), finite, bit_or(moved, word(half, F32_INFINITY)));
  return bitcast(bit_or(bits, shl(bit_xor(half, size), num(half, 16))), HLO_F32);
}

static val to_f16(val const *arguments) {
  val x = arguments[0], size = magnitude(x), bits = as_unsigned(size);
  val normal =
      lesser(hlo_lower_round_off(sub(bits, word(bits, REBIAS)), 13), word(bits, F16_INFINITY));
  // The last place of 0.5 is that of an f16 subnormal, so the addition does the rounding.
  val subnormal = sub(as_unsigned(add(size, num(x, 0.5))), as_unsigned(num(x, 0.5)));
  val half = choose(lt(size, num(x, 0x1p-14)), subnormal, normal);
  half = choose(is_nan(x), word(bits, 0x7e00), half);
  return cast(bit_or(half, shr(bit_xor(as_unsigned(x), bits), num(bits, 16))), HLO_U16);
}

static val widen(val x, hlo_type from) {
  if (from == HLO_BF16) {
    val bits = cast(x, HLO_U32);
    return bitcast(shl(bits, num(bits, 16)), HLO_F32);
  }
  if (x->function->unit->target.f16_conversions) return hlo_ir_cast(HLO_IR_FROM_F16, x, HLO_F32);
  return hlo_ir_call(hlo_ir_define("from_f16", from_f16, 1, &x), &x);
}

static val narrow(val x, hlo_type to) {
  if (to == HLO_BF16) {
    val bits = as_unsigned(x);
    return cast(choose(is_nan(x), word(bits, 0x7fc0), hlo_lower_round_off(bits, 16)), HLO_U16);
  }
  if (x->function->unit->target.f16_conversions) return hlo_ir_cast(HLO_IR_TO_F16, x, HLO_U16);
  return hlo_ir_call(hlo_ir_define("to_f16", to_f16, 1, &x), &x);
}

static val float_to_integer(val x, hlo_type to) {
  bool is_signed = hlo_ir_is_signed(to);
  int value_bits = hlo_ir_width(to) - is_signed;
  double limit = ldexp(1, value_bits);
  // Written so that a NaN becomes 0.
  val above_least =
      is_signed ? choose(is_nan(x), num(x, 0), greater(x, num(x, -limit))) : greater(x, num(x, 0));
  if (value_bits <= 16) return cast(cast(lesser(above_least, num(x, limit - 1)), HLO_S32), to);
  val inside = cast(above_least, to);
  return choose(ge(x, num(x, limit)), word(inside, UINT64_MAX >> (64 - value_bits)), inside);
}

// The f32 next to x toward zero, made odd if it is not x: rounding that again is as rounding x.
static val to_odd_f32(val x) {
  val nearest = cast(x, HLO_F32), bits = as_unsigned(nearest);
  if (hlo_ir_width(x->type) <= 16 || x->type == HLO_F32) return nearest;
  val back = hlo_lower_convert(nearest, HLO_F32, x->type);
  val overshot = choose(lt(x, num(x, 0)), lt(back, x), gt(back, x));
  val inward = choose(overshot, sub(bits, num(bits, 1)), bits);
  return bitcast(choose(eq(back, x), bits, bit_or(inward, num(bits, 1))), HLO_F32);
}

val hlo_lower_convert(val x, hlo_type from, hlo_type to) {
  if (from == to) return x;
  if (hlo_type_in(from, HLO_HALVES)) x = widen(x, from);
  if (to == HLO_PRED) return ne(x, num(x, 0));
  bool to_half = hlo_type_in(to, HLO_HALVES);
  if (from == HLO_PRED) {
    val one = hlo_lower_convert(hlo_ir_number(x->function, HLO_U8, 1), HLO_U8, to);
    return choose(x, one, word(one, 0));
  }
  if (to_half) return narrow(to_odd_f32(x), to);
  return hlo_ir_is_float(x->type) && !hlo_ir_is_float(to) ? float_to_integer(x, to) : cast(x, to);
}
