#include "gpu_emitter/build.h"

static void release_program(void *program) { clReleaseProgram(program); }
static void release_kernel(void *handle) { clReleaseKernel(handle); }

static hlo_digest key_of(hlo_job *job, cl_device_id id, const char *source, const char *flags) {
  static const cl_device_info facts[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION,
                                         CL_DRIVER_VERSION};
  hlo_digest key = {0};
  hlo_digest_add_text(&key, source);
  hlo_digest_add_text(&key, flags);
  for (int i = 0; i < HLO_COUNT(facts); i++)
    hlo_digest_add_text(&key, hlo_cl_query(job, id, facts[i]));
  return key;
}

// A built program, which the caller releases; or NULL, also if the driver refuses the binary.
static cl_program find_binary(hlo_job *job, const hlo_cl_device *device, const char *source,
                              const char *flags) {
  if (!device->base.cache) return NULL;
  cl_device_id id = device->traits.id;
  hlo_record record = hlo_cache_find(job, device->base.cache, key_of(job, id, source, flags));
  if (!record.count) return NULL;
  const unsigned char *binary = record.at[0].at;
  cl_program built =
      clCreateProgramWithBinary(device->context, 1, &id, &record.at[0].size, &binary, NULL, NULL);
  if (!built || clBuildProgram(built, 1, &id, flags, NULL, NULL) == CL_SUCCESS) return built;
  clReleaseProgram(built);
  return NULL;
}

// Empty if the driver gives none. A program has a place for each device of its context.
static hlo_bytes binary_of(hlo_job *job, cl_program built) {
  cl_uint count = 0;
  clGetProgramInfo(built, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
  size_t *sizes = HLO_NEW(job, size_t, count);
  unsigned char **binaries = HLO_NEW(job, unsigned char *, count);
  clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
  hlo_bytes binary = {0};
  for (cl_uint i = 0; i < count; i++) {
    if (!sizes[i]) continue;  // the driver skips a NULL place
    binaries[i] = HLO_NEW(job, unsigned char, sizes[i]);
    binary = (hlo_bytes){binaries[i], sizes[i]};
  }
  cl_int code =
      clGetProgramInfo(built, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL);
  return code == CL_SUCCESS ? binary : (hlo_bytes){0};
}

// `built` has been built for the device, and for no other.
static void store_binary(hlo_job *job, const hlo_cl_device *device, const char *source,
                         const char *flags, cl_program built) {
  if (!device->base.cache) return;
  hlo_bytes binary = binary_of(job, built);
  if (binary.size)
    hlo_cache_store(job, device->base.cache, key_of(job, device->traits.id, source, flags),
                    (hlo_record){.at = &binary, .count = 1});
}

static const char *build_log(hlo_job *job, cl_program built, cl_device_id id) {
  size_t size = 0;
  clGetProgramBuildInfo(built, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = HLO_NEW(job, char, size + 1);
  clGetProgramBuildInfo(built, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return log;
}

cl_program hlo_cl_build(hlo_job *job, const hlo_cl_device *device, const char *source,
                        bool needs_doubles, hlo_arena *owner) {
  const hlo_cl_traits *traits = &device->traits;
  if (needs_doubles && !traits->doubles)
    hlo_job_fail(job, HLO_UNSUPPORTED,
                 "opencl: the program uses f64, and %s lacks doubles (cl_khr_fp64)", traits->name);

  // Without -w, some drivers print a count of their warnings.
  const char *flags =
      hlo_format(job, "-cl-std=CL1.2 -w%s",
                 traits->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  cl_program built = find_binary(job, device, source, flags);
  if (built) {
    hlo_job_hand_to(job, owner, release_program, built);
    return built;
  }

  cl_int code = CL_SUCCESS;
  built = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
  hlo_cl_check(job, code, "loading the program");
  hlo_job_hand_to(job, owner, release_program, built);
  code = clBuildProgram(built, 1, &traits->id, flags, NULL, NULL);
  if (code != CL_SUCCESS)
    hlo_cl_check(
        job, code,
        hlo_format(job, "building for %s:\n%s", traits->name, build_log(job, built, traits->id)));
  store_binary(job, device, source, flags, built);
  return built;
}

cl_kernel hlo_cl_create_kernel(hlo_job *job, cl_program built, const char *name, hlo_arena *owner) {
  cl_int code = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(built, name, &code);
  if (code != CL_SUCCESS) hlo_cl_check(job, code, hlo_format(job, "loading the kernel '%s'", name));
  hlo_job_hand_to(job, owner, release_kernel, kernel);
  return kernel;
}
