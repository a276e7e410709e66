// Moves each small tree of ops down to its one user. Kernels are cut in the order of the ops, so a
// sum whose products were all made first would otherwise store every one of them.
#include "fusion/passes.h"
#include "fusion/rewrite.h"

enum {
  MAX_TREE_SIZE = 8,
  MAX_UNCUT_OPS = 256,  // a module this small needs few cuts, and keeps its author's order
};

// Adds the op, after those of its operands that have waited for it.
static hlo_op *add_tree(hlo_rewriter *r, const hlo_op *op) {
  for (int i = 0; i < op->operand_count; i++) {
    hlo_op **operand = &r->mapped[op->operands[i]->id];
    if (!*operand) *operand = add_tree(r, op->operands[i]);
  }
  return hlo_rewriter_copy(r, op);
}

// An op waits if its operands do, or are likely to be kept for others anyway.
static hlo_op *sink(hlo_rewriter *r, const hlo_op *op, void *context) {
  int *tree_sizes = context, size = 1;
  bool waits = op != r->old->root && r->uses[op->id] == 1 &&
               (hlo_op_has(op, HLO_ELEMENTWISE) || hlo_op_has(op, HLO_INDEX_ONLY));
  for (int i = 0; i < op->operand_count; i++) {
    const hlo_op *x = op->operands[i];
    waits &= tree_sizes[x->id] || !x->operand_count || r->uses[x->id] > 1;
    size += tree_sizes[x->id];
  }
  if (!waits || size > MAX_TREE_SIZE) return add_tree(r, op);
  tree_sizes[op->id] = size;
  return NULL;
}

const hlo_module *hlo_sink(hlo_job *job, const hlo_module *module) {
  if (module->op_count <= MAX_UNCUT_OPS) return module;
  return hlo_rewrite(job, module, sink, HLO_NEW(job, int, module->op_count));
}
