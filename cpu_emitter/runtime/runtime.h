// What compiled programs call, and how they are called. Nothing here needs LLVM.
#ifndef HLO_CPU_EMITTER_RUNTIME_RUNTIME_H
#define HLO_CPU_EMITTER_RUNTIME_RUNTIME_H

#include <stdint.h>

// Threads that help whoever calls hlo_pool_run.
typedef struct hlo_pool hlo_pool;

// The most memory that a kernel may ask for on each thread, beyond its stack. A matrix product
// needs up to three levels of sums and its panels, about 256 KiB each before padding.
enum { HLO_WORKSPACE_BYTES = 2 << 20, HLO_WORKSPACE_ALIGNMENT = 64 };

// Runs tasks `first` to `end` - 1 of a kernel, and at least one. `workspace` is the thread's own.
typedef void hlo_kernel(void *const *buffers, int64_t first, int64_t end, void *workspace);

// `workspace` is for the tasks that the caller runs.
typedef void hlo_parallel_runner(hlo_pool *pool, hlo_kernel *kernel, void *const *buffers,
                                 int64_t task_count, int64_t tasks_per_claim, void *workspace);

// A whole compiled program.
typedef void hlo_entry(const void *const *arguments, void *const *results,
                       const void *const *constants, void *scratch,
                       hlo_parallel_runner *run_parallel, hlo_pool *pool,
                       hlo_kernel *const *routines);

// A pool for `threads` threads, the caller's included. It starts none yet. NULL without memory.
hlo_pool *hlo_pool_create(int threads);
// Starts the helpers, unless they have been. Should that fail, callers do all the work.
void hlo_pool_start(hlo_pool *pool);
void hlo_pool_destroy(hlo_pool *pool);
// Runs every task, and returns when all are done. While it serves one caller, others work alone.
hlo_parallel_runner hlo_pool_run;

#endif
