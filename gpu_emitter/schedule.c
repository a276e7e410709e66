// The GPU schedule: coalesced, with one vector of each array for a work-item.
#include "fusion/kernel/reductions.h"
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

hlo_schedule hlo_gpu_schedule(const hlo_stages *stages, const void *context) {
  int items = HLO_GPU_GROUP_SIZE;
  while ((size_t)items > *(const size_t *)context) items /= 2;
  if (hlo_has_inner_axes(stages))
    return hlo_schedule_reductions(
        stages, (hlo_budget){.lanes = choose_lanes(stages), .accumulators = 1, .items = items});
  hlo_job *job = stages->graph->unit->job;
  hlo_stage nest = {.values = stages->writes};
  int lanes = hlo_lanes_for(hlo_stages_extent(stages, 0), choose_lanes(stages));
  HLO_PUSH(job, nest.loops, (hlo_loop){.step = lanes, .role = HLO_TASKS});
  HLO_PUSH(job, nest.loops, (hlo_loop){.step = 1, .role = HLO_LANES});

  hlo_schedule schedule = {.stages = stages, .share_calls = is_long(stages)};
  HLO_PUSH(job, schedule.nests, nest);
  return schedule;
}
