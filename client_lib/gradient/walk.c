// The backward walk: from the last op to the first, each hands its gradient to its operands.
#include "client_lib/gradient/backward.h"

static bool has_gradient(const hlo_leaf *leaves, int count) {
  for (int i = 0; leaves && i < count; i++)
    if (leaves[i].gradient) return true;
  return false;
}

void hlo_refuse(const hlo_turn *t, const char *detail) {
  const char *label = t->op->label, *target = t->op->custom ? t->op->custom->target.name : NULL;
  hlo_job_fail(t->to.d.job, HLO_UNSUPPORTED, "%s%scannot differentiate %s%s%s%s",
               label ? label : "", label ? ": " : "", hlo_op_table[t->op->opcode].name,
               target ? " " : "", target ? target : "", detail);
}

void hlo_walk_back(hlo_backward to, const hlo_module *module, const hlo_op *root,
                   hlo_op *const *values, hlo_leaf **leaves) {
  for (int id = root->id; id >= 0; id--) {
    const hlo_op *op = module->ops[id];
    if (!has_gradient(leaves[id], op->shape->leaf_count)) continue;
    hlo_leaf **operands = HLO_NEW(to.d.job, hlo_leaf *, op->operand_count);
    bool leads_on = false;  // as an x itself may not
    for (int i = 0; i < op->operand_count; i++) {
      operands[i] = leaves[op->operands[i]->id];
      for (int k = 0; !leads_on && k < op->operands[i]->shape->leaf_count; k++)
        leads_on = operands[i][k].is_active;
    }
    if (!leads_on) continue;
    hlo_turn turn = {to, values[id], leaves[id], operands, leaves[id]->gradient};
    hlo_backward_rule *rule = hlo_backward_rule_of(op->opcode);
    if (!rule) hlo_refuse(&turn, "");
    if (op->callee_count && hlo_op_has_side_effect(op))
      hlo_refuse(&turn, " with a side effect inside, which its gradient would repeat");
    rule(&turn);
    hlo_built(to.d, NULL);
  }
}

static hlo_op *replay_op(hlo_rewriter *r, const hlo_op *op, void *arguments) {
  if (op->opcode != HLO_OP_PARAMETER) return hlo_rewriter_copy(r, op);
  return ((hlo_op **)arguments)[hlo_op_number(op, HLO_PARAMETER_NUMBER)];
}

hlo_op **hlo_replay(hlo_draft d, const hlo_module *module, hlo_op *const *arguments) {
  hlo_builder_retain(d.b, module);
  hlo_rewriter r = hlo_rewriter_into(d, module);
  if (module->has_side_effects) hlo_rewriter_keep_all(&r);
  hlo_rewriter_walk(&r, replay_op, (void *)arguments);
  return r.mapped;
}

// Rules need the values inside the callee. The simplifier merges this copy with an inlined call.
void hlo_pull_back(hlo_backward to, const hlo_module *callee, hlo_op *const *arguments,
                   hlo_leaf *const *parameters, const hlo_leaf *result) {
  hlo_leaf **leaves = hlo_trace_callee(to, callee, parameters);
  const hlo_op *root = callee->root;
  for (int i = 0; i < root->shape->leaf_count; i++)
    hlo_accumulate(to.d, &leaves[root->id][i], result[i].gradient);
  hlo_walk_back(to, callee, root, hlo_replay(to.d, callee, arguments), leaves);
}

hlo_backward hlo_backward_begin(hlo_backward outer, const char *name) {
  return (hlo_backward){hlo_draft_begin(outer.d.job, name, NULL), outer.traced};
}

void hlo_pull_back_expanded(const hlo_turn *t, hlo_expansion *expansion) {
  hlo_draft d = hlo_backward_begin(t->to, "expanded").d;
  hlo_op op = *t->op, **parameters = HLO_NEW(d.job, hlo_op *, op.operand_count);
  for (int i = 0; i < op.operand_count; i++)
    parameters[i] = hlo_built(d, hlo_parameter_of_shape(d.b, i, op.operands[i]->shape, NULL));
  op.operands = parameters;
  hlo_pull_back(t->to, hlo_draft_finish(d, expansion(d, &op)), t->op->operands, t->operands,
                t->result);
}
