// From OpenCL C to kernels, through the client's disk cache if it has one. `owner` releases what
// these return.
#ifndef HLO_GPU_EMITTER_BUILD_H
#define HLO_GPU_EMITTER_BUILD_H

#include "gpu_emitter/opencl.h"

// Builds OpenCL C, or ends the job with the driver's log.
cl_program hlo_cl_build(hlo_job *job, const hlo_cl_device *device, const char *source,
                        bool needs_doubles, hlo_arena *owner);

cl_kernel hlo_cl_create_kernel(hlo_job *job, cl_program built, const char *name, hlo_arena *owner);

#endif
