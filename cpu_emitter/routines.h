// Which routine of the runtime a launch calls, and how its rows are shared out.
#ifndef HLO_CPU_EMITTER_ROUTINES_H
#define HLO_CPU_EMITTER_ROUTINES_H

#include "cpu_emitter/runtime/routines.h"
#include "fusion/program.h"

// By hlo_routine.
extern hlo_kernel *const hlo_routine_table[HLO_ROUTINE_COUNT];

typedef struct hlo_routine_call {
  hlo_routine routine;
  hlo_rows rows;
  int64_t task_count;
} hlo_routine_call;

hlo_routine_call hlo_routine_call_of(const hlo_launch *launch, int threads);

// Marks the launches that are routines, and adds the workspace that they share to the scratch.
void hlo_plan_routines(hlo_job *job, hlo_program *program, int threads);

#endif
