// The pass that replaces collectives. It goes in rounds: an op's round is the most all-reduces on
// any path to it. Those of one round do not need each other, so the small ones travel as one.
// Nothing about the order depends on which replica this is.
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "client_lib/collectives/collectives.h"

// A transfer this long hides the delay of starting it, on a network of 10 to 100 Gbit/s.
enum { LARGEST_BUNDLE_BYTES = 1 << 22, LARGEST_BUNDLED_BYTES = LARGEST_BUNDLE_BYTES / 4 };

typedef struct {
  const hlo_transport *transport;
  hlo_arena *owner;
  hlo_map done;  // by module
} pass;

typedef struct {
  const hlo_op *op;  // NULL once it is built
  int round;
  bool is_bundled;
} task;
typedef HLO_LIST(task) tasks;

static bool is_bundled(const pass *p, const hlo_op *op) {
  return op->opcode == HLO_OP_ALL_REDUCE && p->transport->replica_count > 1 &&
         op->shape->element_count && hlo_shape_bytes(op->shape) <= LARGEST_BUNDLED_BYTES;
}

static int compare_tasks(const void *lhs, const void *rhs) {
  const task *a = lhs, *b = rhs;
  if (a->round != b->round) return a->round - b->round;
  return a->is_bundled != b->is_bundled ? b->is_bundled - a->is_bundled : a->op->id - b->op->id;
}

// Each round starts with its bundled all-reduces. Ops that may have side effects keep their order.
static tasks ordered_tasks(const pass *p, const hlo_rewriter *r) {
  int *rounds = HLO_NEW(r->draft.job, int, r->old->op_count), round_of_effects = 0;
  tasks list = {0};
  for (int id = 0; id < r->old->op_count; id++) {
    const hlo_op *op = r->old->ops[id];
    if (!r->uses[id] && op->opcode != HLO_OP_PARAMETER) continue;
    bool calls_out = op->custom;
    for (int i = 0; i < op->callee_count; i++) calls_out |= op->callees[i]->has_custom_calls;
    int round = calls_out ? round_of_effects : 0;
    for (int i = 0; i < op->operand_count; i++)
      if (round < rounds[op->operands[i]->id]) round = rounds[op->operands[i]->id];
    rounds[id] = round + is_bundled(p, op);
    if (calls_out) round_of_effects = rounds[id];
    HLO_PUSH(r->draft.job, list, (task){op, rounds[id], is_bundled(p, op)});
  }
  if (list.count) qsort(list.at, (size_t)list.count, sizeof *list.at, compare_tasks);
  return list;
}

static bool can_travel_together(const hlo_op *a, const hlo_op *b) {
  const hlo_op *f = hlo_reorderable_op(a->callees[0]), *g = hlo_reorderable_op(b->callees[0]);
  hlo_ints x = a->attributes[HLO_COLLECTIVE_GROUPS], y = b->attributes[HLO_COLLECTIVE_GROUPS];
  return a->shape->type == b->shape->type &&
         (a->callees[0] == b->callees[0] || (f && g && f->opcode == g->opcode)) &&
         x.count == y.count && (!x.count || !memcmp(x.at, y.at, (size_t)x.count * sizeof *x.at));
}

// Builds the first task, with those of its round that can join it.
static void build_bundle(hlo_rewriter *r, hlo_replica replica, task *first, const task *end) {
  const hlo_op *leader = first->op;
  HLO_LIST(const hlo_op *) bundle = {0};
  hlo_ops vectors = {0};
  int64_t bytes = 0;
  for (task *t = first; t < end && t->is_bundled && t->round == first->round; t++) {
    if (!t->op || !can_travel_together(leader, t->op)) continue;
    bytes += hlo_shape_bytes(t->op->shape);
    if (bytes > LARGEST_BUNDLE_BYTES) break;
    HLO_PUSH(r->draft.job, bundle, t->op);
    HLO_PUSH(r->draft.job, vectors,
             hlo_reshape(r->mapped[t->op->operands[0]->id], 1, &t->op->shape->element_count));
    t->op = NULL;
  }
  hlo_op *all = hlo_built(r->draft, hlo_concatenate(r->draft.b, vectors.count, vectors.at, 0));
  all = hlo_exchange(replica, leader, all);
  for (int64_t i = 0, start = 0; i < bundle.count; start += bundle.at[i++]->shape->element_count) {
    const hlo_shape *shape = bundle.at[i]->shape;
    hlo_op *part = hlo_slice_axis(r->draft, all, 0, start, start + shape->element_count);
    r->mapped[bundle.at[i]->id] = hlo_built(r->draft, hlo_reshape_like(part, shape));
  }
}

static const hlo_module *lowered(hlo_job *job, pass *p, const hlo_module *module);

static hlo_op *build_alone(hlo_rewriter *r, pass *p, hlo_replica replica, const hlo_op *old) {
  hlo_op op = hlo_rewriter_map(r, old);
  const hlo_module **callees = HLO_NEW(r->draft.job, const hlo_module *, op.callee_count);
  for (int i = 0; i < op.callee_count; i++) {
    if (op.callees[i]->has_collectives && op.opcode != HLO_OP_CALL && op.opcode != HLO_OP_FUSION &&
        !hlo_is_control_flow(&op))
      hlo_job_fail(r->draft.job, HLO_UNSUPPORTED, "%s: its computation cannot hold a collective",
                   hlo_op_table[op.opcode].name);
    callees[i] = lowered(r->draft.job, p, op.callees[i]);
  }
  op.callees = callees;
  if (op.opcode == HLO_OP_FUSION && callees[0]->has_custom_calls) op.opcode = HLO_OP_CALL;
  if (!hlo_op_has(&op, HLO_COLLECTIVE)) return hlo_draft_add(r->draft, &op);
  return hlo_exchange(replica, &op, op.operand_count ? op.operands[0] : NULL);
}

static const hlo_module *lowered(hlo_job *job, pass *p, const hlo_module *module) {
  if (!module->has_collectives) return module;
  void **known = hlo_map_slot(job, &p->done, (const void *)&module, sizeof(hlo_module *));
  if (*known) return *known;
  hlo_rewriter r = hlo_rewriter_begin(job, module);
  if (module->has_custom_calls) hlo_rewriter_keep_all(&r);  // any of them may have a side effect
  hlo_replica replica = {r.draft, p->transport, p->owner};
  tasks list = ordered_tasks(p, &r);
  for (task *t = list.at, *end = t + list.count; t < end; t++) {
    if (t->op && t->is_bundled && !t->op->callees[0]->has_collectives)
      build_bundle(&r, replica, t, end);
    else if (t->op)
      r.mapped[t->op->id] = build_alone(&r, p, replica, t->op);
  }
  hlo_module *fresh = (hlo_module *)hlo_draft_finish(r.draft, r.mapped[module->root->id]);
  fresh->donors = module->donors;
  return *known = fresh;
}

const hlo_module *hlo_lower_collectives(hlo_job *job, const hlo_module *module,
                                        const hlo_transport *transport, hlo_arena *owner) {
  static const hlo_transport alone = {.replica_count = 1};
  return lowered(job, &(pass){transport ? transport : &alone, owner, {0}}, module);
}
