// Keeps the driver's binaries in the client's disk cache, if it has one.
#ifndef HLO_GPU_EMITTER_BINARIES_H
#define HLO_GPU_EMITTER_BINARIES_H

#include "gpu_emitter/opencl.h"

// A built program, which the caller releases; or NULL, also if the driver refuses the binary.
cl_program hlo_cl_find_binary(hlo_job *job, const hlo_cl_device *device, const char *source,
                              const char *flags);
// `built` has been built for the device, and for no other.
void hlo_cl_store_binary(hlo_job *job, const hlo_cl_device *device, const char *source,
                         const char *flags, cl_program built);

#endif
