// The CPU backend, as the client sees it: hlo_cpu_open.
#ifndef HLO_CPU_EMITTER_DEVICE_H
#define HLO_CPU_EMITTER_DEVICE_H

#include "cpu_emitter/runtime/runtime.h"
#include "cpu_emitter/target.h"

typedef struct hlo_cpu_device {
  hlo_device device;
  hlo_cpu cpu;
  struct hlo_machine *machine;
  // NULL for a device that only compiles.
  struct hlo_jit *jit;
  hlo_pool *pool;
} hlo_cpu_device;

// The two halves of the device's `compile`: the program's kernels, and then its code.
hlo_unit *hlo_cpu_lower(hlo_job *job, const hlo_cpu *cpu, hlo_program *program);
void *hlo_cpu_load(hlo_device *device, const hlo_program *program, const hlo_unit *unit,
                   hlo_arena *owner);

#endif
