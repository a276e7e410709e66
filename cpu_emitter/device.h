// The CPU backend, as the client sees it: hlo_cpu_open.
#ifndef HLO_CPU_EMITTER_DEVICE_H
#define HLO_CPU_EMITTER_DEVICE_H

#include "fusion/device.h"

// The second half of the device's `compile`: code for a program whose kernels are in `unit`.
void *hlo_cpu_load(hlo_device *device, const hlo_program *program, const hlo_unit *unit,
                   hlo_arena *owner);

#endif
