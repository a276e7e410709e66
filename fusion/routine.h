// The ops that a device with `has_routines` runs by code of its own, since no kernel does them
// well. Each works along the rows of its first operand, and reads no other.
#ifndef HLO_FUSION_ROUTINE_H
#define HLO_FUSION_ROUTINE_H

#include "base/job.h"
#include "hlo/graph.h"

// A top-k of the least u32 or u64.
static inline bool hlo_is_key_selection(const hlo_op *op) {
  return op->opcode == HLO_OP_TOPK && !hlo_op_number(op, HLO_TOPK_LARGEST) &&
         hlo_type_in(op->operands[0]->shape->type, 1 << HLO_U32 | 1 << HLO_U64);
}

// A reduce-window that sums 32-bit or 64-bit numbers from +0 and the start of each long row.
bool hlo_is_running_sum(const hlo_op *op);

// A packed-fft along one dimension, of a length that suits the routine.
bool hlo_is_row_transform(const hlo_op *op);
// The job's array of exp(-2 pi i k / order) for each k below `order`, of a complex type.
const void *hlo_roots_of_unity(hlo_job *job, hlo_type type, int64_t order);

static inline bool hlo_is_routine(const hlo_op *op) {
  return hlo_is_key_selection(op) || hlo_is_running_sum(op) || hlo_is_row_transform(op);
}

// The op that a fusion's callee runs, if that is a routine: a selection may give its places alone.
static inline const hlo_op *hlo_main_op(const hlo_module *callee) {
  const hlo_op *root = callee->root;
  return root->opcode == HLO_OP_GET_TUPLE_ELEMENT ? root->operands[0] : root;
}

// Whether the op is a launch of its own, with no kernel. Every device makes custom calls so.
static inline bool hlo_runs_apart(const hlo_op *op, bool has_routines) {
  return op->custom || (has_routines && hlo_is_routine(op));
}

#endif
