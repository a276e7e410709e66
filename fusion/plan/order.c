// Orders the ops of a fused module so that an array's readers run before the kernel that would
// like to overwrite it: an update in place, or the maker of a loop's next state or of the result
// that it is donated to. Where that cannot be, the old order stands, and the planner adds a copy.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

typedef struct node {
  int waits_for;            // ops that have yet to run
  HLO_LIST(int) followers;  // the ops that wait for this one
  const hlo_op *overwriter;
} node;

static void find_overwriters(hlo_job *job, const hlo_module *module, node *nodes) {
  int result_count = hlo_result_count(module);
  const hlo_op **makers = HLO_NEW(job, const hlo_op *, result_count);
  for (int i = 0; i < result_count; i++) {
    const hlo_op *op = hlo_array_of(hlo_result(module, i));
    if (op->opcode == HLO_OP_GET_TUPLE_ELEMENT) op = op->operands[0];
    if (op->opcode == HLO_OP_FUSION) makers[i] = op;
    int donor = hlo_module_donor(module, i);
    if (donor >= 0) nodes[module->parameters[donor]->id].overwriter = makers[i];
  }
  for (int id = 0; id < module->op_count; id++) {
    const hlo_op *op = module->ops[id];
    int state = hlo_state_index(op);
    if (state >= 0 && state < result_count) nodes[id].overwriter = makers[state];
    for (int i = 0; i < op->shape->leaf_count && hlo_updated_operand(op, i); i++)
      nodes[hlo_array_of(hlo_updated_operand(op, i))->id].overwriter = op;
  }
}

static void put_before(hlo_job *job, node *nodes, const hlo_op *first, const hlo_op *second) {
  HLO_PUSH(job, nodes[first->id].followers, second->id);
  nodes[second->id].waits_for++;
}

const hlo_module *hlo_order(hlo_job *job, const hlo_module *fused) {
  node *nodes = HLO_NEW(job, node, fused->op_count);
  find_overwriters(job, fused, nodes);
  for (int id = 0; id < fused->op_count; id++) {
    const hlo_op *op = fused->ops[id];
    for (int i = 0; i < op->operand_count; i++) {
      const hlo_op *overwriter = nodes[hlo_array_of(op->operands[i])->id].overwriter;
      put_before(job, nodes, op->operands[i], op);
      if (overwriter && overwriter != op && op->opcode == HLO_OP_FUSION)
        put_before(job, nodes, op, overwriter);
    }
  }

  // Ops run in their old order, and one that has been passed over runs as soon as it can. A second
  // sweep breaks each cycle at its first op, whose operands have all run by then.
  hlo_rewriter r = hlo_rewriter_begin(job, fused);
  HLO_LIST(int) ready = {0};
  for (int turn = 0; turn < 2 * fused->op_count; turn++) {
    int id = turn % fused->op_count;
    if (r.mapped[id] || (turn == id && nodes[id].waits_for)) continue;
    HLO_PUSH(job, ready, id);
    while (ready.count) {
      id = ready.at[--ready.count];
      r.mapped[id] = hlo_rewriter_copy(&r, fused->ops[id]);
      for (int i = 0; i < nodes[id].followers.count; i++) {
        int next = nodes[id].followers.at[i];
        if (!--nodes[next].waits_for && next < turn && !r.mapped[next]) HLO_PUSH(job, ready, next);
      }
    }
  }
  return hlo_draft_finish(r.draft, r.mapped[fused->root->id]);
}
