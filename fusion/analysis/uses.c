#include "fusion/analysis/uses.h"

#include <math.h>

#include "fusion/kernel/product.h"

bool hlo_reduces_rows(const hlo_op *op) {
  if (op->opcode != HLO_OP_REDUCE) return false;
  const hlo_shape *source = op->operands[0]->shape;
  bool reducing = false;
  for (int i = 0; i < source->rank; i++) {
    bool reduced = hlo_ints_contain(op->attributes[HLO_REDUCE_DIMENSIONS], i);
    if (reducing && !reduced && source->dims[i] > 1) return false;
    reducing |= reduced && source->dims[i] > 1;
  }
  return true;
}

static bool spreads_over_rows(const hlo_op *op) {
  if (op->opcode != HLO_OP_BROADCAST) return false;
  const hlo_shape *source = op->operands[0]->shape;
  for (int i = 0, next = 0; i < source->rank; i++) {
    if (source->dims[i] == 1) continue;
    while (op->shape->dims[next] == 1) next++;
    if (op->attributes[HLO_BROADCAST_DIMENSIONS].at[i] != next++) return false;
  }
  return true;
}

void hlo_use_add(hlo_use *total, hlo_use more, bool in_step) {
  if (!total->stray) total->columns = more.columns;
  if (more.stray && !hlo_same_columns(total->columns, more.columns))
    total->columns = (hlo_columns){0};
  total->aligned |= more.aligned;
  total->scattered |= more.scattered;
  total->spread = fmax(total->spread, more.spread);
  total->stray = in_step ? fmax(total->stray, more.stray) : total->stray + more.stray;
}

static int64_t terms_of(const hlo_op *dot) {
  return hlo_extent_along(dot->operands[1]->shape, dot->attributes[HLO_DOT_RHS_CONTRACTING]);
}

static hlo_use use_of_operand(const hlo_op *op, int operand, hlo_use u) {
  if (hlo_reads_in_step(op, operand)) return u;
  hlo_columns columns = hlo_columns_of(op);
  if (columns.height && !u.spread && !u.scattered) {
    if (op->opcode == HLO_OP_BROADCAST && u.aligned && !u.stray)
      return (hlo_use){.stray = (double)hlo_count_of(op), .columns = columns};
    if (operand < op->operand_count / 2 && !u.aligned && hlo_same_columns(columns, u.columns))
      return (hlo_use){.aligned = true};
  }
  // A matrix product reads an element as it packs it. So does a dot with one row, of its matrix.
  if (op->opcode == HLO_OP_DOT &&
      (hlo_is_matrix_product(op) ||
       hlo_count_of(op->operands[operand]) / terms_of(op) == hlo_count_of(op)))
    return (hlo_use){.stray = (double)hlo_count_of(op->operands[operand]),
                     .scattered = u.scattered};
  double ratio = op->opcode == HLO_OP_REDUCE
                     ? (double)hlo_count_of(op->operands[operand]) / (double)hlo_count_of(op)
                     : 1;
  if (spreads_over_rows(op))
    return (hlo_use){false, fmax(u.spread, u.aligned ? (double)hlo_count_of(op) : 0), u.stray,
                     .scattered = u.scattered};
  if (hlo_reduces_rows(op) && ratio >= 1)
    return (hlo_use){u.aligned, 0, (u.stray + u.spread) * ratio, .scattered = u.scattered};
  // A little padding adds no work worth counting.
  if (op->opcode == HLO_OP_PAD && !operand &&
      hlo_count_of(op) - hlo_count_of(op->operands[0]) < hlo_count_of(op) / 8)
    return (hlo_use){.stray = hlo_elements_read(u, hlo_count_of(op)) / (double)hlo_count_of(op) *
                              (double)hlo_count_of(op->operands[0]),
                     .scattered = u.scattered};
  bool in_order = op->opcode == HLO_OP_REDUCE ||
                  (hlo_op_has(op, HLO_INDEX_ONLY) && op->opcode != HLO_OP_GATHER);
  return (hlo_use){.stray = hlo_elements_read(u, hlo_count_of(op)) * fmax(ratio, 1),
                   .scattered = u.scattered || !in_order};
}

const hlo_use *hlo_find_uses(hlo_job *job, const hlo_module *body, hlo_use of_results) {
  hlo_use *uses = HLO_NEW(job, hlo_use, body->op_count);
  uses[body->root->id] = of_results;
  for (int id = body->root->id; id >= 0; id--) {
    const hlo_op *op = body->ops[id];
    for (int i = 0; i < op->operand_count; i++)
      hlo_use_add(&uses[op->operands[i]->id], use_of_operand(op, i, uses[id]),
                  hlo_reads_in_step(op, i));
  }
  return uses;
}
