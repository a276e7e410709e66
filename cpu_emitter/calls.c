#include "cpu_emitter/calls.h"

#include <setjmp.h>
#include <string.h>

#include "cpu_emitter/routines.h"

typedef struct execution {
  hlo_kernel *routines[HLO_CALL_ROUTINE + 1];
  const hlo_kept_call *calls;
  hlo_pool *pool;
  hlo_error *error;
  volatile hlo_status status;
  jmp_buf failure;
} execution;

// Compiled code holds nothing, and no helper is at work, so a failure can jump past it.
static void call(void *const *buffers, int64_t first, int64_t end, void *workspace) {
  (void)first, (void)end, (void)workspace;
  execution *run = buffers[HLO_CALL_TABLE];
  hlo_status status = hlo_kept_call_run(&run->calls[(uintptr_t)buffers[HLO_CALL_LAUNCH]],
                                        buffers + HLO_ROUTINE_OPERAND,
                                        (hlo_helpers){run->pool, hlo_pool_run}, run->error);
  if (status == HLO_OK) return;
  run->status = status;
  longjmp(run->failure, 1);
}

hlo_status hlo_run_with_calls(hlo_entry *entry, const hlo_kept_call *calls,
                              const void *const *arguments, void *const *results,
                              const void *const *constants, void *scratch, hlo_pool *pool,
                              hlo_error *error) {
  execution run = {
      .routines[HLO_CALL_ROUTINE] = call, .calls = calls, .pool = pool, .error = error};
  memcpy((void *)run.routines, (const void *)hlo_routine_table, sizeof hlo_routine_table);
  if (!setjmp(run.failure))
    entry(arguments, results, constants, scratch, hlo_pool_run, pool, run.routines);
  return run.status;
}
