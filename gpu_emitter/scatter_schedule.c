// A scatter's updates wait for memory one after another. So the rows of the result are dealt out
// among owners, which each look at every index and apply their own updates, still in order.
#include "fusion/kernel/copy.h"
#include "fusion/kernel/index.h"
#include "fusion/kernel/notation.h"
#include "gpu_emitter/schedule.h"

enum {
  FEWEST_UPDATES = 32,  // fewer may be part of a small loop
  MOST_OWNERS = 64,     // past which looking takes longer than waiting
  ITEMS_PER_UNIT = 512,
};

static bool is_scatter(const hlo_stages *stages) {
  hlo_values values = hlo_stages_values(stages);
  for (int i = 0; i < values.count; i++)
    if (values.at[i]->primitive == HLO_IR_REDUCE) return false;
  return !stages->writes_window && stages->axes.count == 2 + stages->row_axis &&
         stages->serial_axes == 2ULL << stages->row_axis;
}

hlo_schedule hlo_gpu_schedule_scatter(const hlo_stages *stages, hlo_gpu_budget budget) {
  if (!is_scatter(stages)) return (hlo_schedule){0};
  int along = stages->row_axis, update = along + 1;
  int64_t length = hlo_stages_extent(stages, along);
  int lanes = hlo_lanes_for(length, budget.lanes), owners = MOST_OWNERS;
  int64_t items = hlo_ceil_div(length, lanes) * (along ? hlo_stages_extent(stages, 0) : 1);
  while (owners > budget.units || owners * items > (int64_t)ITEMS_PER_UNIT * budget.units)
    owners /= 2;
  if (owners < 2 || hlo_stages_extent(stages, update) < FEWEST_UPDATES) return (hlo_schedule){0};

  hlo_job *job = stages->graph->unit->job;
  hlo_stages *owned = hlo_stages_like(stages, 0, 1);
  val owner = hlo_stages_axis(owned, owners);
  hlo_copier copier = {.into = owned->graph};
  for (int i = 0; i < stages->writes.count; i++)
    HLO_PUSH(job, owned->writes, hlo_copier_copy(&copier, stages->writes.at[i]));
  hlo_function_finish(owned->graph);
  val row = hlo_index_divide(sub(owned->writes.at[0]->operands[1], owned->axes.at[along]), length);
  val distance = sub(hlo_index_modulo(row, owners), owner), one = word(row, 1);

  hlo_stage stage = {.values = owned->writes,
                     .only_if = lesser(add(one, distance), sub(one, distance))};
  if (along) hlo_add_loop(job, &stage, 0, 1, HLO_TASKS);
  hlo_add_loop(job, &stage, update + 1, 1, HLO_TASKS);
  hlo_add_loop(job, &stage, along, lanes, HLO_TASKS);
  hlo_add_loop(job, &stage, update, 1, HLO_SERIAL);
  hlo_add_loop(job, &stage, along, 1, HLO_LANES);
  hlo_schedule schedule = {.stages = owned};
  HLO_PUSH(job, schedule.nests, stage);
  return schedule;
}
