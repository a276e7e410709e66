// Short names for writing formulas in the kernel IR.
#ifndef HLO_FUSION_KERNEL_NOTATION_H
#define HLO_FUSION_KERNEL_NOTATION_H

#include "fusion/kernel/ir.h"

typedef hlo_value *val;

#define HLO_UNARY(name, primitive) \
  static inline val name(val a) { return hlo_ir_apply(HLO_IR_##primitive, a, NULL, NULL); }
#define HLO_BINARY(name, primitive) \
  static inline val name(val a, val b) { return hlo_ir_apply(HLO_IR_##primitive, a, b, NULL); }

// clang-format off
HLO_UNARY(neg, NEG)
HLO_UNARY(magnitude, ABS)
HLO_UNARY(root, SQRT)
HLO_UNARY(round_down, FLOOR)
HLO_UNARY(round_up, CEIL)
HLO_UNARY(round_inward, TRUNC)
HLO_UNARY(round_even, RINT)
HLO_BINARY(add, ADD)
HLO_BINARY(sub, SUB)
HLO_BINARY(mul, MUL)
HLO_BINARY(quo, DIV)
HLO_BINARY(rem, REM)
HLO_BINARY(lesser, MIN)
HLO_BINARY(greater, MAX)
HLO_BINARY(with_sign, COPYSIGN)
HLO_BINARY(bit_and, AND)
HLO_BINARY(bit_or, OR)
HLO_BINARY(bit_xor, XOR)
HLO_BINARY(shl, SHL)
HLO_BINARY(shr, SHR)
HLO_BINARY(eq, EQ)
HLO_BINARY(ne, NE)
HLO_BINARY(lt, LT)
HLO_BINARY(le, LE)
// clang-format on

static inline val gt(val a, val b) { return lt(b, a); }
static inline val ge(val a, val b) { return le(b, a); }
static inline val is_nan(val x) { return ne(x, x); }
// a * b + c, rounded once.
static inline val mad(val a, val b, val c) { return hlo_ir_apply(HLO_IR_FMA, a, b, c); }
static inline val choose(val condition, val yes, val no) {
  return hlo_ir_apply(HLO_IR_SELECT, condition, yes, no);
}

// A number, and a bit pattern, in the type of `like`.
static inline val num(val like, double x) { return hlo_ir_number(like->function, like->type, x); }
static inline val word(val like, uint64_t bits) {
  return hlo_ir_constant(like->function, like->type, bits);
}
static inline val bit_not(val x) { return bit_xor(x, word(x, UINT64_MAX)); }

static inline val cast(val x, hlo_type type) { return hlo_ir_cast(HLO_IR_CONVERT, x, type); }
static inline val bitcast(val x, hlo_type type) { return hlo_ir_cast(HLO_IR_BITCAST, x, type); }
static inline val as_unsigned(val x) { return bitcast(x, hlo_ir_integer_type(x->type, false)); }
static inline val as_signed(val x) { return bitcast(x, hlo_ir_integer_type(x->type, true)); }

#endif
