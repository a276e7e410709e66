// OpenCL's error codes as statuses and messages.
#include "gpu_emitter/opencl.h"

#define CODE(code, status) {#code, code, status}

static const struct {
  const char *name;
  cl_int code;
  hlo_status status;
} known[] = {
    CODE(CL_DEVICE_NOT_AVAILABLE, HLO_DEVICE_ERROR),
    CODE(CL_COMPILER_NOT_AVAILABLE, HLO_UNSUPPORTED),
    CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, HLO_OUT_OF_MEMORY),
    CODE(CL_OUT_OF_RESOURCES, HLO_DEVICE_ERROR),
    CODE(CL_OUT_OF_HOST_MEMORY, HLO_OUT_OF_MEMORY),
    CODE(CL_PROFILING_INFO_NOT_AVAILABLE, HLO_DEVICE_ERROR),
    CODE(CL_BUILD_PROGRAM_FAILURE, HLO_DEVICE_ERROR),
    CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, HLO_DEVICE_ERROR),
    CODE(CL_INVALID_VALUE, HLO_DEVICE_ERROR),
    CODE(CL_INVALID_CONTEXT, HLO_INVALID_ARGUMENT),
    CODE(CL_INVALID_COMMAND_QUEUE, HLO_INVALID_ARGUMENT),
    CODE(CL_INVALID_MEM_OBJECT, HLO_INVALID_ARGUMENT),
    CODE(CL_INVALID_BUILD_OPTIONS, HLO_DEVICE_ERROR),
    CODE(CL_INVALID_WORK_GROUP_SIZE, HLO_DEVICE_ERROR),
    CODE(CL_INVALID_OPERATION, HLO_DEVICE_ERROR),
    CODE(CL_INVALID_BUFFER_SIZE, HLO_OUT_OF_MEMORY),
    CODE(CL_INVALID_GLOBAL_WORK_SIZE, HLO_DEVICE_ERROR),
};

hlo_status hlo_cl_status(cl_int code, const char *doing, hlo_error *error) {
  if (code == CL_SUCCESS) return HLO_OK;
  for (int i = 0; i < HLO_COUNT(known); i++)
    if (known[i].code == code)
      return hlo_fail(error, known[i].status, "opencl: %s while %s", known[i].name, doing);
  return hlo_fail(error, HLO_DEVICE_ERROR, "opencl: error %d while %s", code, doing);
}

void hlo_cl_check(hlo_job *job, cl_int code, const char *doing) {
  hlo_job_check(job, hlo_cl_status(code, doing, job->error));
}
