#include "fusion/kernel/bitwise.h"

#include "fusion/kernel/notation.h"

static val down(val bits, int count) { return shr(bits, num(bits, count)); }
static val masked(val bits, uint64_t mask) { return bit_and(bits, word(bits, mask)); }

// Counts within pairs of bits, then nibbles, then bytes, and adds the bytes up.
val hlo_lower_popcnt(val x) {
  val n = as_unsigned(x);
  n = sub(n, masked(down(n, 1), 0x5555555555555555));
  n = add(masked(n, 0x3333333333333333), masked(down(n, 2), 0x3333333333333333));
  n = masked(add(n, down(n, 4)), 0x0f0f0f0f0f0f0f0f);
  for (int step = 8; step < hlo_ir_width(x->type); step *= 2) n = add(n, down(n, step));
  return bitcast(masked(n, 0x7f), x->type);
}

// Once the leading one is copied into every bit below it, only the leading zeros are left.
val hlo_lower_clz(val x) {
  val bits = as_unsigned(x);
  for (int step = 1; step < hlo_ir_width(x->type); step *= 2) bits = bit_or(bits, down(bits, step));
  return bitcast(hlo_lower_popcnt(bit_not(bits)), x->type);
}

// A float as unsigned integers, which serves the types that have no arithmetic of their own too.
typedef struct float_bits {
  val sign, size, is_nan;
  int exponent_bits, mantissa_bits;
  uint64_t infinity;
} float_bits;

static float_bits take_apart(hlo_type type, val x) {
  int last = type == HLO_F64 ? 63 : type == HLO_F32 ? 31 : 15;
  int exponent_bits = type == HLO_F16 ? 5 : type == HLO_F64 ? 11 : 8;
  float_bits f = {.exponent_bits = exponent_bits, .mantissa_bits = last - exponent_bits};
  f.infinity = ((UINT64_C(1) << exponent_bits) - 1) << f.mantissa_bits;
  f.sign = masked(as_unsigned(x), UINT64_C(1) << last);
  f.size = bit_xor(as_unsigned(x), f.sign);
  f.is_nan = gt(f.size, word(f.size, f.infinity));
  return f;
}

val hlo_lower_next_after(hlo_type type, val x, val toward) {
  float_bits a = take_apart(type, x), b = take_apart(type, toward);
  val bits = as_unsigned(x), zero = num(bits, 0), one = num(bits, 1);
  val crossing = ne(a.sign, b.sign), inward = bit_or(crossing, gt(a.size, b.size));
  val next = add(bits, choose(inward, word(bits, UINT64_MAX), one));
  next = choose(eq(a.size, zero), bit_or(b.sign, one), next);
  val both_zero = eq(bit_or(a.size, b.size), zero);
  val arrived = bit_or(eq(bits, as_unsigned(toward)), both_zero);
  next = choose(bit_or(arrived, b.is_nan), as_unsigned(toward), next);
  return choose(a.is_nan, x, bitcast(next, x->type));
}

val hlo_lower_reduce_precision(hlo_type type, val x, int64_t exponent_bits, int64_t mantissa_bits) {
  float_bits a = take_apart(type, x);
  val size = a.size;
  if (mantissa_bits < a.mantissa_bits) {
    int dropped = a.mantissa_bits - (int)mantissa_bits;
    size = shl(hlo_lower_round_off(size, dropped), num(size, dropped));
  }
  if (exponent_bits < a.exponent_bits) {
    // The narrower format has no subnormals.
    int bias = (1 << (a.exponent_bits - 1)) - 1, reach = (1 << (exponent_bits - 1)) - 1;
    val exponent = down(size, a.mantissa_bits);
    size = choose(gt(exponent, num(size, bias + reach)), word(size, a.infinity), size);
    size = choose(le(exponent, num(size, bias - reach)), num(size, 0), size);
  }
  // A format with no mantissa has no NaN, and StableHLO gives infinity for it.
  val nan = mantissa_bits > 0 ? x : word(x, a.infinity);
  return choose(a.is_nan, nan, bitcast(bit_or(a.sign, size), x->type));
}

val hlo_lower_round_off(val bits, int count) {
  val odd = masked(down(bits, count), 1);
  return down(add(add(bits, word(bits, (UINT64_C(1) << (count - 1)) - 1)), odd), count);
}
