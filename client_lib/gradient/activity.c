// Finds the arrays that vary with the xs. Only they get gradients, so an op that has no rule is an
// error only if it lies between an x and y.
#include "client_lib/gradient/backward.h"

// Calls that nest can double the work at each level.
enum { MAX_TRACED_OPS = 1 << 23 };

// Returns whether that was news.
static bool activate(hlo_leaf *leaves, const hlo_leaf *like, int count) {
  bool changed = false;
  for (int i = 0; i < count; i++) {
    changed |= like[i].is_active && !leaves[i].is_active;
    leaves[i].is_active |= like[i].is_active;
  }
  return changed;
}

static bool activate_by_callee(hlo_backward to, hlo_leaf *result, const hlo_module *callee,
                               hlo_leaf *const *parameters) {
  const hlo_op *root = callee->root;
  return activate(result, hlo_trace_callee(to, callee, parameters)[root->id],
                  root->shape->leaf_count);
}

hlo_leaf *hlo_trace_loop(hlo_backward to, const hlo_op *loop, const hlo_leaf *initial) {
  hlo_leaf *state = hlo_fresh_leaves(to.d.job, initial, loop->shape->leaf_count);
  while (activate_by_callee(to, state, loop->callees[HLO_WHILE_BODY], &state)) continue;
  return state;
}

// The set of the types of the active arrays among the first `count` operands.
static unsigned active_types(hlo_job *job, const hlo_op *op, hlo_leaf *const *operands, int count) {
  unsigned types = 0;
  for (int i = 0; i < count; i++) {
    const hlo_shape *shape = op->operands[i]->shape;
    const hlo_shape **shapes = shape->type == HLO_TUPLE ? hlo_leaf_shapes(job, shape) : &shape;
    for (int k = 0; k < shape->leaf_count; k++)
      if (operands[i][k].is_active) types |= 1U << shapes[k]->type;
  }
  return types;
}

// An integer that is computed from a float is a step function of it, and has no slope. But a float
// may be rebuilt from its bits, so those are followed to the bitcast that would lose the gradient.
static void activate_by_type(hlo_job *job, const hlo_op *op, unsigned given, hlo_leaf *result) {
  unsigned types =
      (given & HLO_INEXACT ? HLO_INEXACT : 0) | (given & HLO_INTEGERS ? HLO_INTEGERS : 0);
  if (given && op->opcode == HLO_OP_BITCAST_CONVERT) types = HLO_ARITHMETIC;
  const hlo_shape **shapes = hlo_leaf_shapes(job, op->shape);
  for (int i = 0; i < op->shape->leaf_count; i++)
    result[i].is_active |= hlo_type_in(shapes[i]->type, types) && shapes[i]->element_count;
}

static void trace_op(hlo_backward to, const hlo_op *op, hlo_leaf *const *operands,
                     hlo_leaf *result) {
  hlo_job *job = to.d.job;
  int count = op->shape->leaf_count;
  bool is_custom = op->opcode == HLO_OP_CALL && op->callees[0]->gradient;
  unsigned given = active_types(job, op, operands, op->operand_count - is_custom);
  if (!given) return;
  if (op->opcode == HLO_OP_TUPLE || op->opcode == HLO_OP_OPT_BARRIER) {
    for (int i = 0; i < op->operand_count; result += op->operands[i++]->shape->leaf_count)
      activate(result, operands[i], op->operands[i]->shape->leaf_count);
  } else if (op->opcode == HLO_OP_WHILE) {
    activate(result, hlo_trace_loop(to, op, operands[0]), count);
  } else if (op->opcode == HLO_OP_CONDITIONAL) {
    for (int i = 0; i < op->callee_count; i++)
      activate_by_callee(to, result, op->callees[i], &operands[1 + i]);
  } else if (hlo_backward_rule_of(op->opcode) == hlo_backward_call && !is_custom) {
    activate_by_callee(to, result, op->callees[0], operands);
  } else {
    activate_by_type(job, op, given, result);
  }
}

void hlo_trace(hlo_backward to, const hlo_module *module, const hlo_op *root, hlo_leaf **leaves) {
  hlo_job *job = to.d.job;
  *to.traced += root->id + 1;
  if (*to.traced > MAX_TRACED_OPS)
    hlo_job_fail(job, HLO_UNSUPPORTED, "cannot differentiate through more than %d ops",
                 MAX_TRACED_OPS);
  const int *uses = hlo_count_uses(
      job, &(hlo_module){.ops = module->ops, .op_count = root->id + 1, .root = (hlo_op *)root});
  HLO_LIST(hlo_leaf *) operands = {0};
  for (int id = 0; id <= root->id; id++) {
    const hlo_op *op = module->ops[id];
    if (!uses[id]) continue;
    if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT) {
      hlo_leaf *in_tuple = hlo_element_leaves(op, leaves[op->operands[0]->id]);
      if (!leaves[id]) leaves[id] = in_tuple;
      activate(leaves[id], in_tuple, op->shape->leaf_count);
      continue;
    }
    if (!leaves[id]) leaves[id] = HLO_NEW(job, hlo_leaf, op->shape->leaf_count);
    operands.count = 0;
    for (int i = 0; i < op->operand_count; i++)
      HLO_PUSH(job, operands, leaves[op->operands[i]->id]);
    if (operands.count) trace_op(to, op, operands.at, leaves[id]);
  }
}

hlo_leaf **hlo_trace_callee(hlo_backward to, const hlo_module *callee,
                            hlo_leaf *const *parameters) {
  hlo_leaf **leaves = HLO_NEW(to.d.job, hlo_leaf *, callee->op_count);
  for (int i = 0; i < callee->parameter_count; i++)
    leaves[callee->parameters[i]->id] = parameters[i];
  hlo_trace(to, callee, callee->root, leaves);
  return leaves;
}
