// What the schedules of kernels with reductions share: which values get a stage, and the loops over
// a reduction's terms.
#ifndef HLO_FUSION_KERNEL_STAGING_H
#define HLO_FUSION_KERNEL_STAGING_H

#include "fusion/kernel/schedule.h"

// Rounding error grows with the terms added to one accumulator, so each takes at most this many.
enum { HLO_TERMS_PER_SUM = 32 };

// That many, or far more if the reduction rounds nothing.
int64_t hlo_terms_per_sum(const hlo_value *reduction);

static inline bool hlo_is_costly(const hlo_value *x) {
  return x->primitive == HLO_IR_CALL || x->primitive == HLO_IR_SQRT;
}

// Whether to give `x` a stage. `users` is a mask of the stages that need it.
typedef bool hlo_keeper(void *context, const hlo_value *x, uint64_t users);
// The reductions and the kept values, consumers first. `keeps` may be NULL.
hlo_values hlo_choose_stages(const hlo_stages *stages, hlo_keeper *keeps, void *context);

// The writes of the largest results, or of the others: those with a value for each row or column.
hlo_values hlo_writes_of(const hlo_stages *stages, bool smaller);

// Serial loops down to tiles of `finest` terms, in as many levels as keep each sum short.
void hlo_add_term_loops(const hlo_stages *stages, hlo_stage *stage, int axis, int64_t finest,
                        bool peel);

#endif
