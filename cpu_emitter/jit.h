// Loads objects into the process.
#ifndef HLO_CPU_EMITTER_JIT_H
#define HLO_CPU_EMITTER_JIT_H

#include "base/record.h"

// Any number of threads may use it at once.
typedef struct hlo_jit hlo_jit;

// The host's hlo_machine must have been created.
hlo_jit *hlo_jit_create(hlo_job *job, hlo_arena *owner);
// Links the objects with each other, and returns the address of their function `name`. The code is
// unloaded with `owner`.
uint64_t hlo_jit_load(hlo_job *job, hlo_jit *jit, int count, const hlo_bytes *objects,
                      const char *name, hlo_arena *owner);

#endif
