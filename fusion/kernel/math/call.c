// Finds the math function for an op.
#include <assert.h>

#include "fusion/kernel/math.h"
#include "fusion/kernel/math/functions.h"

#define ROW(opcode, name, count) [HLO_OP_##opcode] = {#name, hlo_math_##name, count}

static const struct {
  const char *name;
  hlo_definition *definition;
  int operand_count;
} functions[HLO_OPCODE_COUNT] = {
    ROW(POW, pow, 2),
    ROW(ATAN2, atan2, 2),
    ROW(RSQRT, rsqrt, 1),
    ROW(CBRT, cbrt, 1),
    ROW(EXP, exp, 1),
    ROW(EXPM1, expm1, 1),
    ROW(LOG, log, 1),
    ROW(LOG1P, log1p, 1),
    ROW(LOG2, log2, 1),
    ROW(LOG10, log10, 1),
    ROW(SIGMOID, sigmoid, 1),
    ROW(ERF, erf, 1),
    ROW(SIN, sin, 1),
    ROW(COS, cos, 1),
    ROW(TAN, tan, 1),
    ROW(ASIN, asin, 1),
    ROW(ACOS, acos, 1),
    ROW(ATAN, atan, 1),
    ROW(SINH, sinh, 1),
    ROW(COSH, cosh, 1),
    ROW(TANH, tanh, 1),
    ROW(ASINH, asinh, 1),
    ROW(ACOSH, acosh, 1),
    ROW(ATANH, atanh, 1),
    ROW(ERFC, erfc, 1),
    ROW(ERF_INV, erf_inv, 1),
    ROW(LGAMMA, lgamma, 1),
    ROW(DIGAMMA, digamma, 1),
    ROW(ZETA, zeta, 2),
    ROW(POLYGAMMA, polygamma, 2),
    ROW(BESSEL_I1E, bessel_i1e, 1),
};

hlo_value *hlo_math_call(hlo_opcode opcode, hlo_value *const *operands) {
  assert(functions[opcode].definition);
  const hlo_function *callee = hlo_ir_define(functions[opcode].name, functions[opcode].definition,
                                             functions[opcode].operand_count, operands);
  return hlo_ir_call(callee, operands);
}
