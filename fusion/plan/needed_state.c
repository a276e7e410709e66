// Finds the state of a fused loop that nothing reads, such as the counter of a loop whose trip
// count is known, and drops the kernels that keep it.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

typedef HLO_LIST(const hlo_op *) pending;

static void follow_reads(hlo_job *job, const hlo_module *body, bool *needed) {
  bool *seen = HLO_NEW(job, bool, body->op_count);
  pending ops = {0};
  for (int i = 0; i < hlo_result_count(body); i++)
    if (needed[i]) HLO_PUSH(job, ops, hlo_result(body, i));
  while (ops.count) {
    const hlo_op *op = ops.at[--ops.count];
    if (seen[op->id]) continue;
    seen[op->id] = true;
    for (int i = 0; i < op->operand_count; i++) HLO_PUSH(job, ops, op->operands[i]);
    int state = hlo_state_index(op);
    if (state < 0) continue;
    needed[state] = true;
    HLO_PUSH(job, ops, hlo_result(body, state));
  }
}

static hlo_op *hand_on_the_rest(hlo_rewriter *r, const hlo_op *op, void *context) {
  if (op != r->old->root) return hlo_rewriter_copy(r, op);
  const bool *needed = context;
  hlo_ops state = {0};
  for (int i = 0; i < op->operand_count; i++)
    HLO_PUSH(r->draft.job, state,
             needed[i] ? r->mapped[op->operands[i]->id]
                       : hlo_draft_element(r->draft, r->mapped[r->old->parameters[0]->id], i));
  return hlo_draft_tuple(r->draft, state);
}

const hlo_module *hlo_needed_body(hlo_job *job, const hlo_op *loop, bool *needed, bool is_tested) {
  const hlo_module *condition = loop->callees[HLO_WHILE_CONDITION];
  const hlo_module *body = loop->callees[HLO_WHILE_BODY];
  for (int id = 0; is_tested && id < condition->op_count; id++) {
    int state = hlo_state_index(condition->ops[id]);
    if (state >= 0) needed[state] = true;
  }
  follow_reads(job, body, needed);
  return hlo_remove_dead_ops(job, hlo_rewrite(job, body, hand_on_the_rest, needed));
}
