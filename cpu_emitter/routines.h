// Which routine of the runtime a launch calls, and how its rows are shared out.
#ifndef HLO_CPU_EMITTER_ROUTINES_H
#define HLO_CPU_EMITTER_ROUTINES_H

#include "cpu_emitter/runtime/routines.h"
#include "fusion/program.h"

typedef struct hlo_routine_call {
  hlo_routine routine;
  hlo_rows rows;
  int64_t task_count;
} hlo_routine_call;

hlo_routine_call hlo_routine_call_of(const hlo_launch *launch, int threads);

// Before lowering: marks the launches that are routines.
void hlo_mark_routines(hlo_program *program);
// After it: adds to the scratch the workspace that routines and the caller's kernels share.
void hlo_plan_workspace(hlo_job *job, hlo_program *program, const hlo_unit *unit, int threads);

#endif
