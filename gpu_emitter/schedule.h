// The schedules that hlo_gpu_lower chooses among, and what they share.
#ifndef HLO_GPU_EMITTER_SCHEDULE_H
#define HLO_GPU_EMITTER_SCHEDULE_H

#include "fusion/kernel/schedule.h"

typedef struct hlo_gpu_budget {
  int lanes;
  int items;  // the most in a work-group: a power of two
  int units;  // that each run whole work-groups
} hlo_gpu_budget;

// Each returns a schedule without stages if it does not suit the kernel.
typedef hlo_schedule hlo_gpu_scheduler(const hlo_stages *stages, hlo_gpu_budget budget);
hlo_gpu_scheduler hlo_gpu_schedule_product, hlo_gpu_schedule_scatter,
    hlo_gpu_schedule_transposition;
// For reductions that `plain` leaves to too few work-items, each with all the terms of its results.
// `spreads` is the kernel's `reduces_columns`.
hlo_schedule hlo_gpu_schedule_columns(const hlo_schedule *plain, bool spreads,
                                      hlo_gpu_budget budget);

// ---- tiles.c

// One side of a tile.
typedef struct hlo_side {
  int axis, length;  // a power of two
} hlo_side;

// Elements in a group's common memory for a tile.
static inline int hlo_common_size(int rows, int columns) {
  return rows * (columns + HLO_COMMON_PADDING);
}

// The least power of two that is at least `extent`, but no more than `most`.
static inline int hlo_covering_power(int64_t extent, int most) {
  return hlo_lanes_for(extent, most);
}

// Whether the value is a read of neighbours in memory along the axis.
bool hlo_reads_along(const hlo_stages *stages, const hlo_value *x, int axis);

// A stage in which the group's items together fill a common tile of the value, reading along
// memory.
hlo_stage hlo_common_stage(const hlo_stages *stages, hlo_value *value, hlo_side rows,
                           hlo_side columns, hlo_gpu_budget budget);

// Serial loops over a reduction's terms, from all of them down to tiles of `finest`. The last loop
// makes `trips` at most, and the others few enough to keep the rounding error low.
void hlo_gpu_term_loops(const hlo_stages *stages, hlo_stage *stage, int axis, int64_t finest,
                        int trips);

#endif
