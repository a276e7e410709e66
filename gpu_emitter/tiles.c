// Parts of the schedules in which a work-group's items share a tile.
#include "fusion/kernel/index.h"
#include "gpu_emitter/schedule.h"

enum {
  TERMS_PER_SUM = 32,
  // Items side by side that store a vector each down a column. More would meet in a memory bank.
  MOST_TURNING = 4,
};

bool hlo_reads_along(const hlo_stages *stages, const hlo_value *x, int axis) {
  if (x->primitive != HLO_IR_READ) return false;
  hlo_value *along = stages->axes.at[axis];
  return hlo_index_coefficient(hlo_index_unclamped(x->operands[1], along->axes), along) == 1;
}

static int count_reads_along(const hlo_stages *stages, const hlo_value *root, int axis) {
  hlo_values needed = hlo_stages_needed_by(stages, root);
  int count = 0;
  for (int i = 0; i < needed.count; i++) count += hlo_reads_along(stages, needed.at[i], axis);
  return count;
}

hlo_stage hlo_common_stage(const hlo_stages *stages, hlo_value *value, hlo_side rows,
                           hlo_side columns, hlo_gpu_budget budget) {
  bool turns =
      count_reads_along(stages, value, rows.axis) > count_reads_along(stages, value, columns.axis);
  hlo_side along = turns ? rows : columns, across = turns ? columns : rows;
  int lanes = hlo_least(budget.lanes, along.length);
  while (lanes > 1 && along.length / lanes * across.length < budget.items) lanes /= 2;
  int wide = hlo_least(along.length / lanes, budget.items);
  while (turns && wide > MOST_TURNING && budget.items / wide < across.length) wide /= 2;

  const hlo_loop loops[] = {
      {across.axis, hlo_least(budget.items / wide, across.length), .role = HLO_UNROLLED},
      {across.axis, 1, HLO_ITEMS, .spacing = wide},
      {along.axis, (int64_t)wide * lanes, .role = HLO_UNROLLED},
      {along.axis, lanes, HLO_ITEMS, .wraps = true},
      {along.axis, 1, .role = HLO_LANES}};
  hlo_job *job = stages->graph->unit->job;
  hlo_stage stage = {.is_padded = true, .is_common = true, .layout = {rows.axis, columns.axis}};
  HLO_PUSH(job, stage.values, value);
  for (int i = 0; i < HLO_COUNT(loops); i++) HLO_PUSH(job, stage.loops, loops[i]);
  return stage;
}

void hlo_gpu_term_loops(const hlo_stages *stages, hlo_stage *stage, int axis, int64_t finest,
                        int trips) {
  hlo_job *job = stages->graph->unit->job;
  int64_t extent = hlo_stages_extent(stages, axis), block = finest * trips, step = block;
  while (step < hlo_ceil_div(extent, TERMS_PER_SUM)) step *= TERMS_PER_SUM;
  for (; step >= block && block < extent; step /= TERMS_PER_SUM)
    hlo_add_loop(job, stage, axis, step, HLO_SERIAL);
  hlo_add_loop(job, stage, axis, finest, HLO_SERIAL);
}
