#include "fusion/kernel/reductions.h"

#include "fusion/kernel/index.h"
#include "fusion/kernel/window_schedule.h"

// Rounding error grows with the terms added to one accumulator, so each takes at most this many.
enum { TERMS_PER_SUM = 64 };

typedef struct planner {
  hlo_job *job;
  const hlo_stages *stages;
  int lanes;
  int axis;  // the parallel axis that runs along a row of results
} planner;

// Cuts an axis into rows in which the index maps are linear. Returns the axis along those.
static int split_into_rows(planner *p, int axis, int64_t shortest) {
  int64_t length = hlo_stages_row_length(p->stages, axis);
  if (length < shortest || length == hlo_stages_extent(p->stages, axis) ||
      p->stages->axes.count == HLO_MAX_AXES)
    return axis;
  p->stages = hlo_stages_split(p->stages, axis, length);
  return p->stages->axes.count - 1;
}

// The reads inside a reduction that would gather with lanes along `axis`.
static int count_gathers(const planner *p, const hlo_value *reduction, int axis) {
  hlo_values values = hlo_stages_values(p->stages);
  hlo_value *along = p->stages->axes.at[axis];
  int count = 0;
  for (int i = 0; i < values.count; i++) {
    const hlo_value *x = values.at[i];
    if (x->primitive != HLO_IR_READ || !(x->axes & reduction->bits) || !(x->axes & along->axes))
      continue;
    count += (hlo_index_add(x->operands[1], -1, along)->axes & along->axes) != 0;
  }
  return count;
}

static void add_loop(const planner *p, hlo_stage *stage, int axis, int64_t step, hlo_role role) {
  HLO_PUSH(p->job, stage->loops, (hlo_loop){.axis = axis, .step = step, .role = role});
}

static hlo_stage schedule_reduction(const planner *p, hlo_value *reduction) {
  bool in_order = ((const hlo_combiner *)reduction->data)->in_order;
  int last = 63 - __builtin_clzll(reduction->bits);
  bool across = !in_order && 2 * hlo_stages_extent(p->stages, last) >= p->lanes &&
                count_gathers(p, reduction, last) < count_gathers(p, reduction, p->axis);
  hlo_stage stage = {0};
  HLO_PUSH(p->job, stage.values, reduction);
  if (across) add_loop(p, &stage, p->axis, 1, HLO_SERIAL);
  for (int axis = 0; axis <= last; axis++) {
    if (!(reduction->bits >> axis & 1)) continue;
    int64_t finest = across && axis == last ? p->lanes : 1, step = finest;
    while (!in_order && step < hlo_ceil_div(hlo_stages_extent(p->stages, axis), TERMS_PER_SUM))
      step *= TERMS_PER_SUM;
    for (; step >= finest; step /= TERMS_PER_SUM) add_loop(p, &stage, axis, step, HLO_SERIAL);
  }
  add_loop(p, &stage, across ? last : p->axis, 1, HLO_LANES);
  return stage;
}

// The instructions for one vector of results.
static double vector_cost(const planner *p) {
  hlo_values values = hlo_stages_values(p->stages);
  double cost = 0;
  for (int i = 0; i < values.count; i++) {
    double repeats = 1;
    for (int axis = 1; axis < p->stages->axes.count; axis++)
      if (axis != p->axis && values.at[i]->axes >> axis & 1)
        repeats *= (double)hlo_stages_extent(p->stages, axis);
    cost += repeats * hlo_ir_cost(values.at[i]);
  }
  return cost;
}

hlo_schedule hlo_schedule_reductions(const hlo_stages *stages, int lanes, int64_t task_cost) {
  if (hlo_is_plain_window(stages)) return hlo_schedule_window(stages, lanes, task_cost);
  planner p = {stages->graph->unit->job, stages, lanes, 0};
  p.axis = split_into_rows(&p, 0, lanes > 4 ? lanes / 2 : 2);
  for (int axis = 1; axis < stages->axes.count; axis++)
    if (!(stages->serial_axes >> axis & 1)) split_into_rows(&p, axis, 2);
  lanes = hlo_lanes_for(hlo_stages_extent(p.stages, p.axis), lanes);
  int64_t vectors = 1 + (int64_t)((double)task_cost / vector_cost(&p));
  int64_t row = hlo_ceil_div(hlo_stages_extent(p.stages, p.axis), lanes);

  hlo_stage last = {.values = p.stages->writes};
  if (p.axis) add_loop(&p, &last, 0, hlo_ceil_div(vectors, row), HLO_TASKS);
  add_loop(&p, &last, p.axis, lanes * (vectors < row ? vectors : row), HLO_TASKS);
  if (p.axis) add_loop(&p, &last, 0, 1, HLO_SERIAL);
  for (int axis = 1; axis < stages->axes.count; axis++)
    if (stages->serial_axes >> axis & 1) add_loop(&p, &last, axis, 1, HLO_SERIAL);
  add_loop(&p, &last, p.axis, lanes, HLO_SERIAL);

  hlo_schedule schedule = {.stages = p.stages};
  hlo_values values = hlo_stages_values(p.stages);
  for (int i = 0; i < values.count; i++)
    if (values.at[i]->primitive == HLO_IR_REDUCE)
      HLO_PUSH(p.job, schedule.nests, schedule_reduction(&p, values.at[i]));
  for (int i = 0; i < schedule.nests.count; i++) {
    schedule.nests.at[i].parent = schedule.nests.count;
    schedule.nests.at[i].depth = last.loops.count;
  }
  add_loop(&p, &last, p.axis, 1, HLO_LANES);
  HLO_PUSH(p.job, schedule.nests, last);
  return schedule;
}
