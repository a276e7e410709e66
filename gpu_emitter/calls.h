// Custom calls on an OpenCL device: the user's kernel, or a C function on copies of the arrays.
#ifndef HLO_GPU_EMITTER_CALLS_H
#define HLO_GPU_EMITTER_CALLS_H

#include "gpu_emitter/opencl.h"

typedef struct hlo_cl_call hlo_cl_call;

// By launch: NULL, or the call that it makes.
hlo_cl_call **hlo_cl_load_calls(hlo_job *job, const hlo_cl_device *device,
                                const hlo_program *program, hlo_arena *owner);
// `memories` are the launch's. A function has returned by the time that this does. Unless `event`
// is NULL, it gets the kernel's, or that of a marker after the function.
void hlo_cl_queue_call(hlo_job *job, const hlo_cl_device *device, const hlo_cl_call *call,
                       const cl_mem *memories, cl_event *event);

#endif
