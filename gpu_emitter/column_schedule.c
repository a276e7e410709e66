// Long reductions whose results lie along memory, such as column sums and a vector times a matrix.
// A work-group takes a strip of the results, and its items share out the terms of each. They share
// the columns in the same way if the results are spread back over those.
#include "fusion/kernel/staging.h"
#include "gpu_emitter/schedule.h"

enum {
  FEWEST_TERMS = 32,
  FEWEST_TERMS_IF_SMALL = 128,  // a kernel with shared sums cannot be part of a small loop
  FEWEST_SPREAD_TERMS = 8,
  FEWEST_TERMS_OF_AN_ITEM = 4,
  TERMS_PER_SUM = 32,
  WIDEST_STRIP = 32,    // in vectors
  NARROWEST_STRIP = 2,  // since memory moves at least 32 bytes at a time
  GROUPS_PER_UNIT = 4,  // that keep it busy while some wait for memory
  SHARES_BYTES = 32 << 10,
};

static int longest_axis(const hlo_stages *stages, uint64_t axes) {
  int longest = __builtin_ctzll(axes);
  for (int axis = longest; axis < stages->axes.count; axis++)
    if (axes >> axis & 1 && hlo_stages_extent(stages, axis) >= hlo_stages_extent(stages, longest))
      longest = axis;
  return longest;
}

// The reductions, if all may be taken in any order and depend on no axis outside the mask.
static hlo_values free_reductions(const hlo_stages *stages, uint64_t axes) {
  hlo_values values = hlo_stages_values(stages), found = {0};
  for (int i = 0; i < values.count; i++) {
    hlo_value *x = values.at[i];
    if (x->primitive != HLO_IR_REDUCE) continue;
    if (hlo_combiner_of(x)->in_order || x->axes & ~axes) return (hlo_values){0};
    HLO_PUSH(stages->graph->unit->job, found, x);
  }
  return found;
}

static hlo_stage share_terms(const hlo_stages *stages, hlo_value *reduction, int slices,
                             int strip) {
  hlo_job *job = stages->graph->unit->job;
  hlo_stage stage = {.is_padded = true};
  HLO_PUSH(job, stage.values, reduction);
  int shared = longest_axis(stages, reduction->bits);
  for (int axis = 0; axis < stages->axes.count; axis++)
    if (reduction->bits >> axis & 1)
      hlo_gpu_term_loops(stages, &stage, axis, axis == shared ? slices : 1, TERMS_PER_SUM);
  HLO_PUSH(job, stage.loops, (hlo_loop){shared, 1, HLO_ITEMS, .spacing = strip});
  return stage;
}

static void add_strip_loops(hlo_job *job, hlo_stage *stage, int along, int lanes, bool wraps) {
  HLO_PUSH(job, stage->loops, (hlo_loop){along, lanes, HLO_ITEMS, .wraps = wraps});
  hlo_add_loop(job, stage, along, 1, HLO_LANES);
}

hlo_schedule hlo_gpu_schedule_columns(const hlo_schedule *plain, bool spreads,
                                      hlo_gpu_budget budget) {
  enum { DOWN = 1, BATCH = 2 };  // see `reduces_columns`
  const hlo_stages *stages = plain->stages;
  if (plain->item_count || stages->serial_axes || stages->row_axis) return (hlo_schedule){0};
  const hlo_stage *writes = &plain->nests.at[plain->nests.count - 1];
  int along = writes->loops.at[writes->loops.count - 1].axis, outer = spreads ? BATCH : 0;
  hlo_values reductions = free_reductions(stages, 1ULL << outer | 1ULL << along);

  int64_t length = hlo_stages_extent(stages, along), terms = 0, share_bytes = 0;
  int lanes = hlo_lanes_for(length, budget.lanes);
  for (int i = 0; i < reductions.count; i++) {
    const hlo_value *x = reductions.at[i];
    int64_t own = hlo_stages_extent(stages, longest_axis(stages, x->bits));
    if (own > terms) terms = own;
    for (int part = 0; part < hlo_combiner_of(x)->count; part++)
      share_bytes += (int64_t)lanes * hlo_type_size(x->operands[part]->type);
  }
  int64_t rows = along != outer ? hlo_stages_extent(stages, outer) : 1,
          vectors = hlo_ceil_div(length, lanes);
  int64_t unshared = rows * vectors,
          enough = (int64_t)GROUPS_PER_UNIT * budget.units * budget.items;
  int fewest = unshared > budget.items ? FEWEST_TERMS : FEWEST_TERMS_IF_SMALL;
  if (terms < (spreads ? FEWEST_SPREAD_TERMS : fewest)) return (hlo_schedule){0};

  int strip = hlo_covering_power(vectors, hlo_covering_power(WIDEST_STRIP, budget.items));
  while (strip > NARROWEST_STRIP && rows * hlo_ceil_div(vectors, strip) < budget.units) strip /= 2;
  int slices = hlo_covering_power(hlo_ceil_div(enough, unshared), budget.items / strip);
  while (slices * FEWEST_TERMS_OF_AN_ITEM > terms || share_bytes * slices * strip > SHARES_BYTES)
    slices /= 2;
  if (!slices || (slices == 1 && !spreads)) return (hlo_schedule){0};

  hlo_job *job = stages->graph->unit->job;
  hlo_schedule schedule = {.stages = stages, .item_count = slices * strip};
  hlo_stage last = {.values = hlo_writes_of(stages, false)};
  if (along != outer) hlo_add_loop(job, &last, outer, 1, HLO_TASKS);
  hlo_add_loop(job, &last, along, (int64_t)strip * lanes, HLO_TASKS);
  for (int i = 0; i < reductions.count; i++)
    HLO_PUSH(job, schedule.nests, share_terms(stages, reductions.at[i], slices, strip));
  hlo_values of_columns = hlo_writes_of(stages, true);
  if (of_columns.count) HLO_PUSH(job, schedule.nests, (hlo_stage){.values = of_columns});
  for (int i = 0; i < schedule.nests.count; i++) {
    hlo_stage *stage = &schedule.nests.at[i];
    stage->parent = schedule.nests.count;
    stage->depth = last.loops.count;
    add_strip_loops(job, stage, along, lanes, stage->is_padded);
  }
  if (spreads) {
    hlo_add_loop(job, &last, DOWN, slices, HLO_SERIAL);
    HLO_PUSH(job, last.loops, (hlo_loop){DOWN, 1, HLO_ITEMS, .spacing = strip});
  }
  add_strip_loops(job, &last, along, lanes, spreads);
  HLO_PUSH(job, schedule.nests, last);
  return schedule;
}
