// Element-wise work on transposed operands. A work-group reads a square of each along its own rows,
// and turns it in common memory.
#include "gpu_emitter/schedule.h"

enum {
  SIDE = 32,
  SHORTEST_SIDE = 16,
  MOST_LANES = 4,
  MOST_TURNED = 3,  // so that squares of doubles fit the 32 KiB that every device has
};

static hlo_values transposed_reads(const hlo_stages *stages, int down, int along) {
  hlo_values values = hlo_stages_values(stages), reads = {0};
  for (int i = 0; i < values.count && reads.count < MOST_TURNED; i++) {
    hlo_value *x = values.at[i];
    // Its index may come from an array, but not from one that is being turned.
    bool is_direct = true;
    hlo_values needed = hlo_reads_along(stages, x, down) && x->axes >> along & 1 &&
                                !hlo_reads_along(stages, x, along)
                            ? hlo_stages_needed_by(stages, x)
                            : (hlo_values){0};
    for (int k = 1; k < needed.count; k++) is_direct &= needed.at[k]->primitive != HLO_IR_READ;
    if (needed.count && is_direct) HLO_PUSH(stages->graph->unit->job, reads, x);
  }
  return reads;
}

hlo_schedule hlo_gpu_schedule_transposition(const hlo_stages *stages, hlo_gpu_budget budget) {
  enum { MATRIX, COLUMN, ROW };
  int64_t width = hlo_stages_row_length(stages, 0);
  if (width < SHORTEST_SIDE || width == hlo_stages_extent(stages, 0) || budget.items < SIDE)
    return (hlo_schedule){0};
  stages = hlo_stages_split(stages, 0, width);
  int64_t height = hlo_stages_row_length(stages, 0);
  if (height < SHORTEST_SIDE) return (hlo_schedule){0};
  stages = hlo_stages_split(stages, 0, height);
  hlo_values reads = transposed_reads(stages, ROW, COLUMN);
  if (!reads.count) return (hlo_schedule){0};

  hlo_job *job = stages->graph->unit->job;
  budget.lanes = hlo_lanes_for(MOST_LANES, budget.lanes);
  int wide = SIDE / budget.lanes;
  budget.items = hlo_covering_power((int64_t)wide * SIDE / 2, budget.items);
  enum { TILE_DEPTH = 4 };
  const hlo_loop loops[] = {{MATRIX, 1, .role = HLO_TASKS},
                            {ROW, SIDE, .role = HLO_TASKS},
                            {COLUMN, SIDE, .role = HLO_TASKS},
                            {ROW, SIDE, .role = HLO_SERIAL},
                            {ROW, budget.items / wide, .role = HLO_SERIAL},
                            {ROW, 1, HLO_ITEMS, .spacing = wide},
                            {COLUMN, budget.lanes, HLO_ITEMS, .wraps = true},
                            {COLUMN, 1, .role = HLO_LANES}};
  hlo_schedule schedule = {.stages = stages, .item_count = budget.items};
  for (int i = 0; i < reads.count; i++) {
    hlo_stage square = hlo_common_stage(stages, reads.at[i], (hlo_side){ROW, SIDE},
                                        (hlo_side){COLUMN, SIDE}, budget);
    square.parent = reads.count;
    square.depth = TILE_DEPTH;
    HLO_PUSH(job, schedule.nests, square);
  }
  hlo_stage last = {.values = stages->writes};
  for (int i = 0; i < HLO_COUNT(loops); i++) HLO_PUSH(job, last.loops, loops[i]);
  HLO_PUSH(job, schedule.nests, last);
  return schedule;
}
