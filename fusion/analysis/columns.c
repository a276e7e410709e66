#include "fusion/analysis/columns.h"

// `kept` is a mask of the dimensions that tell the columns apart.
static hlo_columns columns_in(const hlo_shape *shape, uint64_t kept) {
  int64_t runs[4] = {1, 1, 1, 1};
  int run = 0;
  for (int i = 0; i < shape->rank; i++) {
    if (shape->dims[i] == 1) continue;
    run += (int)(kept >> i & 1) == run % 2;
    if (run == 4) return (hlo_columns){0};
    runs[run] *= shape->dims[i];
  }
  return run < 2 ? (hlo_columns){0} : (hlo_columns){runs[0], runs[1], runs[2], runs[3]};
}

hlo_columns hlo_columns_of(const hlo_op *op) {
  if (op->opcode != HLO_OP_REDUCE && op->opcode != HLO_OP_BROADCAST) return (hlo_columns){0};
  const hlo_shape *source = op->operands[0]->shape;
  uint64_t mask = 0;
  if (op->opcode == HLO_OP_REDUCE) {
    hlo_ints reduced = op->attributes[HLO_REDUCE_DIMENSIONS];
    for (int i = 0; i < reduced.count; i++) mask |= 1ULL << reduced.at[i];
    return columns_in(source, ~mask);
  }
  for (int i = 0; i < source->rank; i++) {
    int64_t dimension = op->attributes[HLO_BROADCAST_DIMENSIONS].at[i];
    if (source->dims[i] == 1) continue;
    if (mask >> dimension) return (hlo_columns){0};  // it transposes too
    mask |= 1ULL << dimension;
  }
  return columns_in(op->shape, mask);
}
