// Finds the math function for an op.
#include <assert.h>

#include "fusion/kernel/math.h"
#include "fusion/kernel/math/functions.h"

static const struct {
  const char *name;
  hlo_definition *definition;
  int operand_count;
} functions[HLO_OPCODE_COUNT] = {
#define HLO_MATH_FUNCTION(opcode, name, count) [HLO_OP_##opcode] = {#name, hlo_math_##name, count},
#include "fusion/kernel/math/functions.def"
#undef HLO_MATH_FUNCTION
};

hlo_value *hlo_math_call(hlo_opcode opcode, hlo_value *const *operands) {
  assert(functions[opcode].definition);
  const hlo_function *callee = hlo_ir_define(functions[opcode].name, functions[opcode].definition,
                                             functions[opcode].operand_count, operands);
  return hlo_ir_call(callee, operands);
}
