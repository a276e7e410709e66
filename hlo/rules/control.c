// Shape rules for calls, loops, branches, custom calls and tokens.
#include "hlo/rules/rules.h"

const hlo_shape *hlo_infer_call(hlo_inference *in, const hlo_op *op) {
  const hlo_module *callee = op->callees[0];
  return hlo_check_arguments(in, callee, op->operand_count, op->operands) ? callee->root->shape
                                                                          : NULL;
}

const hlo_shape *hlo_infer_while(hlo_inference *in, const hlo_op *op) {
  const hlo_module *condition = op->callees[HLO_WHILE_CONDITION];
  const hlo_module *body = op->callees[HLO_WHILE_BODY];
  bool valid =
      hlo_check_arguments(in, condition, 1, op->operands) && hlo_check_gives_pred(in, condition) &&
      hlo_check_arguments(in, body, 1, op->operands) && hlo_check_result(in, body, operand(op, 0));
  return valid ? operand(op, 0) : NULL;
}

// The operands are the index, and then one for each branch.
const hlo_shape *hlo_infer_conditional(hlo_inference *in, const hlo_op *op) {
  if (op->callee_count < 1 || op->operand_count - 1 != op->callee_count)
    return hlo_reject(in, "needs an index, a branch, and one operand for each branch");
  bool two_way = operand(op, 0)->type == HLO_PRED && op->callee_count == 2;
  const hlo_shape *result = op->callees[0]->root->shape;
  bool valid = hlo_check_scalar(in, operand(op, 0), two_way ? HLO_PRED : HLO_S32);
  for (int i = 0; valid && i < op->callee_count; i++)
    valid = hlo_check_arguments(in, op->callees[i], 1, op->operands + 1 + i) &&
            hlo_check_result(in, op->callees[i], result);
  return valid ? result : NULL;
}

const hlo_shape *hlo_infer_custom_call(hlo_inference *in, const hlo_op *op) {
  bool valid = op->custom && op->shape && op->shape->depth <= 1 && op->shape->type == HLO_TUPLE;
  return valid ? op->shape : hlo_reject(in, "needs a target, and a flat tuple for its shape");
}

const hlo_shape *hlo_infer_after_all(hlo_inference *in, const hlo_op *op) {
  return op->operand_count ? operand(op, 0) : hlo_array_of(in, HLO_TOKEN, &(hlo_lengths){0});
}
