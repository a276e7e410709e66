// Reduces a few long rows in two steps, of which the first has results enough for many threads.
#include "fusion/expand/expand.h"
#include "fusion/uses.h"

enum { MOST_ROWS = 7, PART = 4096, FEWEST_PARTS = 16 };

// Whether the reduce gives the same for any number of copies of its initial value.
static bool may_repeat_initial(const hlo_op *op, hlo_opcode combiner) {
  const hlo_op *initial = hlo_splat(op->operands[1]);
  if (combiner != HLO_OP_ADD && combiner != HLO_OP_MUL && combiner != HLO_OP_XOR) return true;
  return initial &&
         hlo_element_get(op->shape->type, initial->literal, 0) == (combiner == HLO_OP_MUL);
}

bool hlo_has_few_long_rows(const hlo_op *op) {
  const hlo_op *lone = hlo_reorderable_op(op->callees[0]);
  int64_t rows = op->shape->element_count;
  // A partial sum in a narrow type would be rounded twice.
  return lone && !hlo_type_in(op->shape->type, HLO_HALVES | HLO_COMPLEX) && rows > 0 &&
         rows <= MOST_ROWS &&
         op->operands[0]->shape->element_count / rows >= (int64_t)FEWEST_PARTS * PART &&
         hlo_reduces_rows(op) && may_repeat_initial(op, lone->opcode);
}

hlo_op *hlo_expand_long_rows(hlo_draft d, const hlo_op *op) {
  hlo_op *x = op->operands[0], *initial = op->operands[1];
  int64_t rows = op->shape->element_count, length = x->shape->element_count / rows;
  int64_t parts = (length + PART - 1) / PART;
  x = hlo_pad_axis(d, hlo_reshape(x, HLO_INTS(rows, length)), initial, 1, 0, parts * PART - length);
  x = hlo_reshape(x, HLO_INTS(rows, parts, PART));
  x = hlo_reduce(d.b, 1, &x, &initial, op->callees[0], HLO_INTS(2));
  x = hlo_reduce(d.b, 1, &x, &initial, op->callees[0], HLO_INTS(1));
  return hlo_reshape_like(x, op->shape);
}
