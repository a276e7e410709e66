// Chooses a kernel's GPU schedule. The plainest gives each work-item one vector of each array.
#include "gpu_emitter/schedule.h"

#include "fusion/kernel/reductions.h"
#include "fusion/routine.h"
#include "gpu_emitter/emitter.h"

// Past this many instructions a kernel calls its math functions, which keeps the source short and
// leaves inlining to the driver. Not tuned on a GPU.
enum { LONG_KERNEL = 256 };

static int choose_lanes(const hlo_stages *stages) {
  const hlo_values *buffers = &stages->graph->arguments;
  int lanes = HLO_GPU_ACCESS_BYTES;
  for (int i = 0; i < buffers->count; i++)
    while (lanes * hlo_type_size(buffers->at[i]->type) > HLO_GPU_ACCESS_BYTES) lanes /= 2;
  return lanes;
}

static bool is_long(const hlo_stages *stages) {
  hlo_values values = hlo_stages_values(stages);
  int64_t cost = 0;
  for (int i = 0; i < values.count; i++) cost += hlo_ir_cost(values.at[i]);
  return cost > LONG_KERNEL;
}

static hlo_schedule schedule_reductions(const hlo_stages *stages, hlo_gpu_budget budget) {
  hlo_schedule product = hlo_gpu_schedule_product(stages, budget);
  if (product.stages) return product;
  hlo_schedule scatter = hlo_gpu_schedule_scatter(stages, budget);
  if (scatter.stages) return scatter;
  hlo_schedule plain = hlo_schedule_reductions(
      stages, (hlo_budget){.lanes = budget.lanes, .accumulators = 1, .items = budget.items});
  hlo_schedule columns = hlo_gpu_schedule_columns(&plain, stages->reduces_columns, budget);
  return columns.stages ? columns : plain;
}

static hlo_schedule schedule_elements(const hlo_stages *stages, hlo_gpu_budget budget) {
  hlo_schedule turned = hlo_gpu_schedule_transposition(stages, budget);
  if (turned.stages) return turned;
  hlo_job *job = stages->graph->unit->job;
  hlo_stage nest = {.values = stages->writes};
  int lanes = hlo_lanes_for(hlo_stages_extent(stages, 0), budget.lanes);
  hlo_add_loop(job, &nest, 0, lanes, HLO_TASKS);
  hlo_add_loop(job, &nest, 0, 1, HLO_LANES);

  hlo_schedule schedule = {.stages = stages};
  HLO_PUSH(job, schedule.nests, nest);
  return schedule;
}

static hlo_schedule schedule_kernel(const hlo_stages *stages, const void *context) {
  hlo_gpu_budget budget = *(const hlo_gpu_budget *)context;
  budget.lanes = choose_lanes(stages);
  if (hlo_has_inner_axes(stages)) return schedule_reductions(stages, budget);
  hlo_schedule schedule = schedule_elements(stages, budget);
  schedule.share_calls = is_long(stages);
  return schedule;
}

static const hlo_op *root_of(const hlo_launch *launch) {
  return hlo_main_op(launch->fusion->callees[0]);
}

hlo_unit *hlo_gpu_lower(hlo_job *job, hlo_program *program, size_t max_group_size, int units) {
  hlo_gpu_budget budget = {.items = HLO_GPU_GROUP_SIZE, .units = units};
  while ((size_t)budget.items > max_group_size) budget.items /= 2;
  hlo_launch *launches = program->launches.at;
  for (int i = 0; i < program->launches.count; i++)
    launches[i].is_routine |= hlo_is_key_selection(root_of(&launches[i]));
  hlo_unit *unit = hlo_program_lower(job, program, (hlo_target){0}, schedule_kernel, &budget);

  // Here a routine is a kernel like any other.
  for (int i = 0; i < program->launches.count; i++) {
    if (!hlo_is_key_selection(root_of(&launches[i]))) continue;
    hlo_function *kernel = hlo_gpu_selection(unit, launches[i].fusion->callees[0], budget.items);
    launches[i].is_routine = false;
    launches[i].kernel = unit->kernels.count;
    kernel->name = hlo_format(job, "select_%d", unit->kernels.count);
    HLO_PUSH(job, unit->kernels, kernel);
  }
  return unit;
}
