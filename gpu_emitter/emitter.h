// From a program to OpenCL C. Nothing here needs a driver.
#ifndef HLO_GPU_EMITTER_EMITTER_H
#define HLO_GPU_EMITTER_EMITTER_H

#include "gpu_emitter/small_loops.h"

// The most that a work-item moves in one access, and what every buffer must be aligned to.
enum { HLO_GPU_ACCESS_BYTES = 16 };

// The most work-items in a group: a whole number of every vendor's warps or wavefronts. Not tuned
// on a GPU.
enum { HLO_GPU_GROUP_SIZE = 256 };

// A task is a work-item, or a work-group if it has items. Neighbouring work-items take neighbouring
// vectors. The context is a size_t: the device's limit on a work-group.
hlo_scheduler hlo_gpu_schedule;

// Prints the unit and its small loops as one OpenCL C 1.2 program. Returns whether that uses
// doubles.
bool hlo_opencl_print(const hlo_unit *unit, const hlo_small_loops *small, hlo_text *text);

#endif
