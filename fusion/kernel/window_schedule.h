// The schedule of a dynamic-update-slice, on any backend.
#ifndef HLO_FUSION_KERNEL_WINDOW_SCHEDULE_H
#define HLO_FUSION_KERNEL_WINDOW_SCHEDULE_H

#include "fusion/kernel/schedule.h"

// Whether the stages only write the rows of a window, and no index map divides a row.
static inline bool hlo_is_plain_window(const hlo_stages *stages) {
  return stages->writes_window && stages->axes.count == 2 &&
         hlo_stages_row_length(stages, 0) == hlo_stages_extent(stages, 0);
}

// Tasks of about `task_cost` instructions or one vector, which take whole rows where they can.
hlo_schedule hlo_schedule_window(const hlo_stages *stages, int lanes, int64_t task_cost);

#endif
