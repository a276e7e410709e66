// The schedule of a kernel that has reductions or serial axes, on any backend.
#ifndef HLO_FUSION_KERNEL_REDUCTIONS_H
#define HLO_FUSION_KERNEL_REDUCTIONS_H

#include "fusion/kernel/schedule.h"

// Whether there is more to the stages than independent elements along axis 0.
static inline bool hlo_has_inner_axes(const hlo_stages *stages) { return stages->axes.count > 1; }

// What a backend has room for.
typedef struct hlo_budget {
  int lanes;
  int64_t task_cost;    // about the instructions in a task; 0 for the least work that there can be
  int accumulators;     // vectors that a reduction may keep in registers
  int64_t local_bytes;  // for values that several passes over a row share
  int items;            // the most that may share a task: a power of two, or 0
} hlo_budget;

// Each reduction has its lanes along the results or along its terms, whichever gathers less. Those
// that a whole row shares come first, for a block of rows that stays in the cache.
hlo_schedule hlo_schedule_reductions(const hlo_stages *stages, hlo_budget budget);
// What that calls for some kinds of stages.
hlo_schedule hlo_schedule_columns(const hlo_stages *stages, hlo_budget budget);
hlo_schedule hlo_schedule_trips(const hlo_stages *stages, hlo_budget budget);

#endif
