// The attributes of collectives.
#ifndef HLO_HLO_COLLECTIVE_H
#define HLO_HLO_COLLECTIVE_H

#include "hlo/graph.h"

enum {
  // The groups in a row, each followed by HLO_END_OF_GROUP. None means one of all the replicas,
  // except to a collective-permute, whose groups are its pairs.
  HLO_COLLECTIVE_GROUPS,
  HLO_COLLECTIVE_DIMENSION,  // of an all-gather, a reduce-scatter or an all-to-all
};
enum { HLO_END_OF_GROUP = -1, HLO_MAX_REPLICAS = 1 << 16 };

// 0 if there are no groups.
static inline int hlo_group_size(hlo_ints groups) {
  int size = 0;
  while (size < groups.count && groups.at[size] != HLO_END_OF_GROUP) size++;
  return size;
}

// Whether an op with a dimension can give `result` in groups of this size.
static inline bool hlo_collective_fits(const hlo_op *op, const hlo_shape *result, int size) {
  int64_t d = hlo_op_number(op, HLO_COLLECTIVE_DIMENSION);
  int64_t given = op->operands[0]->shape->dims[d], made = result->dims[d];
  if (op->opcode == HLO_OP_ALL_GATHER) return made % size == 0 && made / size == given;
  return given % size == 0 && (op->opcode == HLO_OP_ALL_TO_ALL || given / size == made);
}

#endif
