// Running a program that makes custom calls. To its code they are one more routine, whose first two
// buffers are the table of routines itself and the number of the launch.
#ifndef HLO_CPU_EMITTER_CALLS_H
#define HLO_CPU_EMITTER_CALLS_H

#include "cpu_emitter/runtime/routines.h"
#include "fusion/calls.h"

enum { HLO_CALL_ROUTINE = HLO_ROUTINE_COUNT };
enum { HLO_CALL_TABLE, HLO_CALL_LAUNCH };

// Runs the entry, as far as the first call that fails.
hlo_status hlo_run_with_calls(hlo_entry *entry, const hlo_kept_call *calls,
                              const void *const *arguments, void *const *results,
                              const void *const *constants, void *scratch, hlo_pool *pool,
                              hlo_error *error);

#endif
