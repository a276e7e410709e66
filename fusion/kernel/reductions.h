// The schedule of a kernel that has reductions or serial axes, on any backend.
#ifndef HLO_FUSION_KERNEL_REDUCTIONS_H
#define HLO_FUSION_KERNEL_REDUCTIONS_H

#include "fusion/kernel/schedule.h"

// Whether there is more to the stages than independent elements along axis 0.
static inline bool hlo_has_inner_axes(const hlo_stages *stages) { return stages->axes.count > 1; }

// Vectors of `lanes` results, in tasks of about `task_cost` instructions or one vector. Each
// reduction has its lanes along the results or along what it reduces, whichever gathers less.
hlo_schedule hlo_schedule_reductions(const hlo_stages *stages, int lanes, int64_t task_cost);

#endif
