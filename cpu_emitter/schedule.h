// How kernels run on a CPU.
#ifndef HLO_CPU_EMITTER_SCHEDULE_H
#define HLO_CPU_EMITTER_SCHEDULE_H

#include "fusion/kernel/schedule.h"

// Tasks are made about equal in cost, so that fewer than this many are not worth a second thread.
enum { HLO_CPU_FEWEST_PARALLEL_TASKS = 3 };

// Its context is an hlo_cpu.
hlo_scheduler hlo_cpu_schedule;

#endif
