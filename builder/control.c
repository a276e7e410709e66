// Builder functions for calls, loops, branches and tokens.
#include "builder/state.h"

hlo_op *hlo_call(hlo_builder *b, const hlo_module *callee, int count, hlo_op *const *operands) {
  hlo_op op = {
      .opcode = HLO_OP_CALL, .operand_count = count, .operands = operands, HLO_CALLEES(callee)};
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_while(hlo_op *state, const hlo_module *condition, const hlo_module *body) {
  return hlo_builder_apply(
      &(hlo_op){.opcode = HLO_OP_WHILE, HLO_OPERANDS(state), HLO_CALLEES(condition, body)});
}

hlo_op *hlo_conditional(hlo_op *index, int count, const hlo_module *const *branches,
                        hlo_op *const *operands) {
  hlo_op op = {.opcode = HLO_OP_CONDITIONAL,
               HLO_OPERANDS(index),
               .callee_count = count,
               .callees = branches};
  hlo_builder_append(hlo_op_builder(index), &op, count, operands);
  return hlo_builder_apply(&op);
}

hlo_op *hlo_opt_barrier(hlo_op *x) {
  return hlo_builder_apply(&(hlo_op){.opcode = HLO_OP_OPT_BARRIER, HLO_OPERANDS(x)});
}

hlo_op *hlo_after_all(hlo_builder *b, int count, hlo_op *const *tokens) {
  hlo_op op = {.opcode = HLO_OP_AFTER_ALL, .operand_count = count, .operands = tokens};
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_create_token(hlo_builder *b) { return hlo_after_all(b, 0, NULL); }
