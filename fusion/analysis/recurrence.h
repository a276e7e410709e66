// A recurrence is a counted loop in which each element of the state follows from its own past
// alone. One kernel runs all its trips on a few elements, and then goes on to the next few.
#ifndef HLO_FUSION_ANALYSIS_RECURRENCE_H
#define HLO_FUSION_ANALYSIS_RECURRENCE_H

#include "fusion/rewrite.h"

typedef enum hlo_state_kind {
  HLO_STATE_CARRIED,  // a scalar, or an array of the recurrence's size
  HLO_STATE_FIXED,
  HLO_STATE_COUNTER,
  HLO_STATE_STACKED,  // gains a row of that size in each trip, until it is full; never read
} hlo_state_kind;

typedef struct hlo_state_role {
  hlo_state_kind kind;
  int64_t first, stride;  // the counter, or the row to write, is first + stride * trip
} hlo_state_role;

typedef struct hlo_recurrence {
  int64_t trips, size;    // both 0 if the loop is no recurrence
  hlo_state_role *roles;  // by element of the state
} hlo_recurrence;

// For a simplified while whose body has no dead op.
hlo_recurrence hlo_recurrence_of(hlo_job *job, const hlo_op *loop);
// Whether a fusion's callee is one of those. Its results are then elements of a while.
static inline bool hlo_holds_recurrence(const hlo_module *callee) {
  const hlo_op *first = hlo_result(callee, 0);
  return first->opcode == HLO_OP_GET_TUPLE_ELEMENT && first->operands[0]->opcode == HLO_OP_WHILE;
}

#endif
