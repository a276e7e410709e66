// Building a program for an OpenCL device, and queueing its kernels.
#include <pthread.h>

#include "gpu_emitter/binaries.h"
#include "gpu_emitter/calls.h"
#include "gpu_emitter/emitter.h"
#include "gpu_emitter/opencl.h"

// A loop may launch any number of kernels, and the driver holds memory for each event and each
// queued command.
enum { MAX_EVENTS = 256, MAX_QUEUED_TRIPS = 1024 };

typedef struct kernel {
  cl_kernel handle;
  size_t group_size, global_size;
} kernel;

typedef struct launch {
  const kernel *kernel;  // or else
  const hlo_cl_call *call;
  int place_count;
  const hlo_place *places;
  bool is_donation;
  int most_trips;  // not 0 if this, the first launch of a small loop, stands for the whole loop
  // When profiling, of the latest execution.
  int64_t count;
  double seconds;
  const hlo_program_step *counted_loop;  // the small one that it ran as, if any
} launch;

// Device memory for the arguments or the results of a run on host memory, made on first use.
typedef struct staging {
  int count;
  int64_t *bytes;
  void **memory;
} staging;

typedef struct executable {
  hlo_cl_device *device;
  int launch_count;
  launch *launches;
  hlo_steps steps;
  // When profiling: the kernels of the latest execution that are yet to be timed.
  cl_event events[MAX_EVENTS];
  launch *event_launches[MAX_EVENTS];
  int event_count;
  bool has_run;
  void **constants, **slots;
  staging arguments, results;
  // Held while an execution is queued, since setting a kernel's arguments is not thread-safe. The
  // queue is in order, so executions then take turns with the slots and the staging memory.
  pthread_mutex_t lock;
} executable;

// ---- Building

static void release_program(void *program) { clReleaseProgram(program); }
static void release_kernel(void *handle) { clReleaseKernel(handle); }

static hlo_unit *lower(hlo_job *job, const hlo_device *device, hlo_program *program) {
  const hlo_cl_traits *traits = &((const hlo_cl_device *)device)->traits;
  return hlo_gpu_lower(job, program, traits->max_group_size, traits->compute_units);
}

void hlo_cl_dump(hlo_job *job, hlo_device *device, hlo_program *program, hlo_dump_stage stage,
                 hlo_text *text) {
  if (stage == HLO_DUMP_KERNEL) {
    hlo_unit_print(lower(job, device, program), text);
  } else if (stage == HLO_DUMP_OPENCL) {
    const hlo_unit *unit = lower(job, device, program);
    hlo_small_loops small = hlo_find_small_loops(program, unit, device->max_kernel_buffers);
    hlo_opencl_print(unit, &small, text);
  } else {
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "dump: that stage needs the cpu backend");
  }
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
  cl_program built = hlo_cl_find_binary(job, device, source, flags);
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
  hlo_cl_store_binary(job, device, source, flags, built);
  return built;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t round_up(size_t x, size_t step) { return (x + step - 1) / step * step; }

static size_t kernel_limit(hlo_job *job, cl_kernel handle, cl_device_id id,
                           cl_kernel_work_group_info what) {
  size_t limit = 0;
  hlo_cl_check(job, clGetKernelWorkGroupInfo(handle, id, what, sizeof limit, &limit, NULL),
               "asking about a kernel");
  return limit ? limit : 1;
}

// A launch would fail with an error that names no cause.
static void check_local_memory(hlo_job *job, const hlo_cl_traits *traits, cl_kernel handle) {
  cl_ulong bytes = 0;
  cl_int code = clGetKernelWorkGroupInfo(handle, traits->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                         &bytes, NULL);
  hlo_cl_check(job, code, "asking about a kernel");
  if (bytes > traits->local_bytes)
    hlo_job_fail(job, HLO_UNSUPPORTED,
                 "opencl: a kernel needs %llu bytes of local memory, and %s has %llu",
                 (unsigned long long)bytes, traits->name, (unsigned long long)traits->local_bytes);
}

static kernel load_kernel(hlo_job *job, const hlo_cl_traits *traits, cl_program built,
                          const hlo_function *f, hlo_arena *owner) {
  cl_int code = CL_SUCCESS;
  cl_kernel handle = clCreateKernel(built, f->name, &code);
  hlo_cl_check(job, code, "loading a kernel");
  hlo_job_hand_to(job, owner, release_kernel, handle);
  check_local_memory(job, traits, handle);

  size_t tasks = (size_t)f->task_count;
  size_t most = kernel_limit(job, handle, traits->id, CL_KERNEL_WORK_GROUP_SIZE);
  size_t warp = kernel_limit(job, handle, traits->id, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  most = smaller(smaller(most, traits->max_group_size), HLO_GPU_GROUP_SIZE);
  size_t items = (size_t)f->item_count;
  if (items > most)
    hlo_job_fail(job, HLO_UNSUPPORTED,
                 "opencl: a kernel needs work-groups of %zu, and %s allows it only %zu", items,
                 traits->name, most);
  if (items) return (kernel){handle, items, tasks * items};
  warp = smaller(warp, most);
  size_t group = smaller(most / warp * warp, round_up(tasks, warp));
  return (kernel){handle, group, round_up(tasks, group)};
}

static launch keep_launch(hlo_job *job, const kernel *k, int place_count, const hlo_place *places,
                          hlo_arena *owner) {
  places = hlo_job_require(job, hlo_arena_copy(owner, places, (size_t)place_count, sizeof *places));
  return (launch){k, .place_count = place_count, .places = places};
}

static void load_small_loop(hlo_job *job, executable *exe, cl_program built,
                            const hlo_small_loop *loop, hlo_arena *owner) {
  kernel *k = HLO_NEW_IN(job, owner, kernel, 1);
  *k = load_kernel(job, &exe->device->traits, built,
                   &(hlo_function){.name = loop->name, .task_count = loop->task_count}, owner);
  k->global_size = k->group_size;
  launch *first = &exe->launches[hlo_first_launch(loop->step)];
  *first = keep_launch(job, k, loop->places.count, loop->places.at, owner);
  first->most_trips = loop->most_trips;
}

static void load_launches(hlo_job *job, executable *exe, hlo_program *program, hlo_arena *owner) {
  const hlo_unit *unit = lower(job, &exe->device->base, program);
  hlo_small_loops small = hlo_find_small_loops(program, unit, exe->device->base.max_kernel_buffers);
  hlo_text source = {.job = job};
  bool needs_doubles = hlo_opencl_print(unit, &small, &source);
  cl_program built = hlo_cl_build(job, exe->device, source.chars, needs_doubles, owner);
  kernel *kernels = HLO_NEW_IN(job, owner, kernel, unit->kernels.count);
  for (int i = 0; i < unit->kernels.count; i++)
    if (small.is_launched[i])
      kernels[i] = load_kernel(job, &exe->device->traits, built, unit->kernels.at[i], owner);

  hlo_cl_call **calls = hlo_cl_load_calls(job, exe->device, program, owner);
  for (int i = 0; i < exe->launch_count; i++) {
    const hlo_launch *planned = &program->launches.at[i];
    exe->launches[i] =
        keep_launch(job, &kernels[planned->kernel], planned->place_count, planned->places, owner);
    exe->launches[i].is_donation = planned->is_donation;
    exe->launches[i].call = calls[i];
  }
  for (int i = 0; i < small.loops.count; i++)
    load_small_loop(job, exe, built, &small.loops.at[i], owner);
}

static hlo_steps keep_steps(hlo_job *job, hlo_steps steps, hlo_arena *owner) {
  hlo_program_step *kept = HLO_NEW_IN(job, owner, hlo_program_step, steps.count);
  for (int i = 0; i < steps.count; i++) {
    kept[i] = steps.at[i];
    hlo_steps *blocks = HLO_NEW_IN(job, owner, hlo_steps, kept[i].block_count);
    for (int b = 0; b < kept[i].block_count; b++)
      blocks[b] = keep_steps(job, kept[i].blocks[b], owner);
    kept[i].blocks = blocks;
  }
  return (hlo_steps){.at = kept, .count = steps.count};
}

static void *own_memory(hlo_job *job, const hlo_cl_device *device, int64_t bytes,
                        const void *contents, hlo_arena *owner) {
  cl_mem memory = hlo_cl_allocate(job, device, bytes, contents);
  hlo_job_hand_to(job, owner, hlo_cl_release_memory, memory);
  return memory;
}

static staging plan_staging(hlo_job *job, int count, const hlo_shape *const *shapes,
                            hlo_arena *owner) {
  staging planned = {count, HLO_NEW_IN(job, owner, int64_t, count),
                     HLO_NEW_IN(job, owner, void *, count)};
  for (int i = 0; i < count; i++) planned.bytes[i] = hlo_shape_bytes(shapes[i]);
  return planned;
}

static void forget_events(executable *exe) {
  while (exe->event_count) clReleaseEvent(exe->events[--exe->event_count]);
}

// Releases what running has added to the executable.
static void release_executable(void *code) {
  executable *exe = code;
  forget_events(exe);
  for (int i = 0; i < exe->arguments.count; i++) hlo_cl_release_memory(exe->arguments.memory[i]);
  for (int i = 0; i < exe->results.count; i++) hlo_cl_release_memory(exe->results.memory[i]);
  pthread_mutex_destroy(&exe->lock);
}

void *hlo_cl_compile(hlo_job *job, hlo_device *device, hlo_program *program, hlo_arena *owner) {
  executable *exe = HLO_NEW_IN(job, owner, executable, 1);
  *exe = (executable){
      .device = (hlo_cl_device *)device,
      .launch_count = program->launches.count,
      .launches = HLO_NEW_IN(job, owner, launch, program->launches.count),
      .steps = keep_steps(job, program->steps, owner),
      .constants = HLO_NEW_IN(job, owner, void *, program->constants.count),
      .slots = HLO_NEW_IN(job, owner, void *, program->slots.count),
      .arguments = plan_staging(job, program->arguments.count, program->arguments.at, owner),
      .results = plan_staging(job, program->results.count, program->results.at, owner),
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  hlo_job_hand_to(job, owner, release_executable, exe);

  for (int i = 0; i < program->constants.count; i++) {
    const hlo_op *constant = program->constants.at[i];
    exe->constants[i] =
        own_memory(job, exe->device, hlo_shape_bytes(constant->shape), constant->literal, owner);
  }
  for (int i = 0; i < program->slots.count; i++)
    exe->slots[i] = own_memory(job, exe->device, program->slots.at[i].bytes, NULL, owner);
  if (exe->launch_count > 0) load_launches(job, exe, program, owner);
  return exe;
}

// ---- Running

typedef struct execution {
  executable *exe;
  const void *const *arguments;
  void *const *results;
  double seconds;
  hlo_kernel_profile *kernels;
} execution;

static hlo_status run_locked(void (*work)(hlo_job *, void *), execution *run, hlo_error *error) {
  pthread_mutex_lock(&run->exe->lock);
  hlo_status status = hlo_job_run(work, run, error);
  pthread_mutex_unlock(&run->exe->lock);
  return status;
}

static cl_ulong nanoseconds(hlo_job *job, cl_event event, cl_profiling_info moment) {
  cl_ulong time = 0;
  hlo_cl_check(job, clGetEventProfilingInfo(event, moment, sizeof time, &time, NULL),
               "timing a kernel");
  return time;
}

static void collect_times(hlo_job *job, executable *exe) {
  for (int i = 0; i < exe->event_count; i++) {
    cl_event event = exe->events[i];
    hlo_cl_check(job, clWaitForEvents(1, &event), "waiting for a kernel");
    exe->event_launches[i]->count++;
    exe->event_launches[i]->seconds +=
        1e-9 * (double)(nanoseconds(job, event, CL_PROFILING_COMMAND_END) -
                        nanoseconds(job, event, CL_PROFILING_COMMAND_START));
  }
  forget_events(exe);
}

static cl_mem memory_at(const execution *run, hlo_place place) {
  void *const *spaces[] = {[HLO_IN_ARGUMENT] = (void *const *)run->arguments,
                           [HLO_IN_RESULT] = run->results,
                           [HLO_IN_CONSTANT] = run->exe->constants,
                           [HLO_IN_SCRATCH] = run->exe->slots};
  return spaces[place.space][place.number];
}

static void queue_kernel(hlo_job *job, const execution *run, const launch *l, cl_event *event) {
  const kernel *k = l->kernel;
  for (int i = 0; i < l->place_count; i++) {
    cl_mem memory = memory_at(run, l->places[i]);
    hlo_cl_check(job, clSetKernelArg(k->handle, (cl_uint)i, sizeof(cl_mem), (void *)&memory),
                 "passing an array to a kernel");
  }
  cl_int code = clEnqueueNDRangeKernel(run->exe->device->queue, k->handle, 1, NULL, &k->global_size,
                                       &k->group_size, 0, NULL, event);
  hlo_cl_check(job, code, "queueing a kernel");
}

static void queue_call(hlo_job *job, const execution *run, const launch *l, cl_event *event) {
  cl_mem memories[l->place_count + 1];  // C has no empty arrays
  for (int i = 0; i < l->place_count; i++) memories[i] = memory_at(run, l->places[i]);
  hlo_cl_queue_call(job, run->exe->device, l->call, memories, event);
}

static void queue_launch(hlo_job *job, const execution *run, launch *l) {
  executable *exe = run->exe;
  if (l->is_donation && memory_at(run, l->places[0]) == memory_at(run, l->places[1])) return;
  if (exe->event_count == MAX_EVENTS) collect_times(job, exe);
  cl_event *event = exe->device->profiling ? &exe->events[exe->event_count] : NULL;
  (l->call ? queue_call : queue_kernel)(job, run, l, event);
  if (event) exe->event_launches[exe->event_count++] = l;
}

// Waits for the kernels queued so far. A loop goes on while this gives 0.
static int read_branch(hlo_job *job, const execution *run, const hlo_program_step *step) {
  hlo_device *device = &run->exe->device->base;
  int32_t selector = 0;
  hlo_job_check(job, device->read(device, memory_at(run, step->selector), &selector,
                                  hlo_type_size(step->selector_type), true, job->error));
  return hlo_branch_taken(step->selector_type, &selector, step->block_count);
}

static void queue_steps(hlo_job *job, const execution *run, hlo_steps steps);

// Queues a small loop's kernel for its next trips, of which there are `left`, or an unknown number
// if that is negative.
static int queue_trips(hlo_job *job, const execution *run, launch *loop, int64_t left) {
  cl_int trips = left < 0 || left > loop->most_trips ? loop->most_trips : (cl_int)left;
  hlo_cl_check(
      job, clSetKernelArg(loop->kernel->handle, (cl_uint)loop->place_count, sizeof trips, &trips),
      "passing a trip count to a kernel");
  queue_launch(job, run, loop);
  return trips;
}

static void queue_small_loop(hlo_job *job, const execution *run, const hlo_program_step *step,
                             launch *loop) {
  loop->counted_loop = step->trip_count > 0 ? step : NULL;
  for (int64_t left = step->trip_count; left != 0;) {
    int trips = queue_trips(job, run, loop, left);
    if (left < 0 && read_branch(job, run, step)) return;
    if (left > 0) left -= trips;
    // Or the driver might send several launches to the device as one batch.
    if (left > 0) hlo_cl_check(job, clFinish(run->exe->device->queue), "waiting for a loop");
  }
}

static void queue_loop(hlo_job *job, const execution *run, const hlo_program_step *step) {
  int first = hlo_first_launch(step);
  if (first >= 0 && run->exe->launches[first].most_trips) {
    queue_small_loop(job, run, step, &run->exe->launches[first]);
    return;
  }
  for (int64_t trip = 0; trip != step->trip_count; trip++) {
    queue_steps(job, run, step->blocks[HLO_WHILE_CONDITION]);
    if (step->trip_count < 0 && read_branch(job, run, step)) return;
    queue_steps(job, run, step->blocks[HLO_WHILE_BODY]);
    if (trip % MAX_QUEUED_TRIPS == MAX_QUEUED_TRIPS - 1)
      hlo_cl_check(job, clFinish(run->exe->device->queue), "waiting for a loop");
  }
}

static void queue_steps(hlo_job *job, const execution *run, hlo_steps steps) {
  for (int i = 0; i < steps.count; i++) {
    const hlo_program_step *step = &steps.at[i];
    switch (step->kind) {
      case HLO_STEP_LAUNCH: queue_launch(job, run, &run->exe->launches[step->launch]); break;
      case HLO_STEP_WHILE: queue_loop(job, run, step); break;
      case HLO_STEP_CONDITIONAL:
        queue_steps(job, run, step->blocks[read_branch(job, run, step)]);
        break;
    }
  }
}

static void queue_kernels(hlo_job *job, void *context) {
  const execution *run = context;
  executable *exe = run->exe;
  forget_events(exe);
  for (int i = 0; exe->device->profiling && i < exe->launch_count; i++) {
    exe->launches[i].count = 0;
    exe->launches[i].seconds = 0;
  }
  exe->has_run = true;
  queue_steps(job, run, exe->steps);
  hlo_cl_check(job, clFlush(exe->device->queue), "starting the kernels");
}

hlo_status hlo_cl_run_on_device(void *code, const void *const *arguments, void *const *results,
                                void *scratch, hlo_error *error) {
  (void)scratch;
  return run_locked(queue_kernels, &(execution){code, arguments, .results = results}, error);
}

static void fill_staging(hlo_job *job, const hlo_cl_device *device, const staging *s) {
  for (int i = 0; i < s->count; i++)
    if (!s->memory[i]) s->memory[i] = hlo_cl_allocate(job, device, s->bytes[i], NULL);
}

static void queue_with_copies(hlo_job *job, void *context) {
  const execution *run = context;
  hlo_device *device = &run->exe->device->base;
  const staging *in = &run->exe->arguments, *out = &run->exe->results;
  fill_staging(job, run->exe->device, in);
  fill_staging(job, run->exe->device, out);

  for (int i = 0; i < in->count; i++)
    hlo_job_check(job, device->write(device, in->memory[i], run->arguments[i], in->bytes[i], false,
                                     job->error));
  queue_kernels(job,
                &(execution){run->exe, (const void *const *)in->memory, .results = out->memory});
  for (int i = 0; i < out->count; i++)
    hlo_job_check(job, device->read(device, out->memory[i], run->results[i], out->bytes[i], false,
                                    job->error));
}

hlo_status hlo_cl_run_on_host(void *code, const void *const *arguments, void *const *results,
                              void *scratch, hlo_error *error) {
  (void)scratch;
  execution run = {code, arguments, .results = results};
  hlo_device *device = &run.exe->device->base;
  hlo_status queued = run_locked(queue_with_copies, &run, error);
  // Even after a failure, since copies that use the caller's memory may be under way.
  hlo_status finished = device->wait(device, queued == HLO_OK ? error : NULL);
  return queued == HLO_OK ? finished : queued;
}

// ---- Timing

static void sum_kernel_times(hlo_job *job, void *context) {
  execution *run = context;
  if (!run->exe->device->profiling)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "opencl: the client was made without profiling");
  if (run->exe->launch_count && !run->exe->has_run)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "opencl: the executable has not run");
  collect_times(job, run->exe);
  for (int i = 0; i < run->exe->launch_count; i++) run->seconds += run->exe->launches[i].seconds;
}

// A launch of a counted small loop does the work of its whole body, many times.
static void count_trips(const launch *l, hlo_kernel_profile *kernels, int first) {
  if (!l->counted_loop) return;
  hlo_steps body = l->counted_loop->blocks[HLO_WHILE_BODY];
  int64_t bytes = 0, operations = 0;
  for (int i = 0; i < body.count; i++) {
    bytes += kernels[body.at[i].launch].bytes;
    operations += kernels[body.at[i].launch].operations;
  }
  int64_t trips =
      l->counted_loop->trip_count / ((l->counted_loop->trip_count - 1) / l->most_trips + 1);
  kernels[first].bytes = bytes * trips;
  kernels[first].operations = operations * trips;
}

static void list_kernel_times(hlo_job *job, void *context) {
  const execution *run = context;
  collect_times(job, run->exe);
  for (int i = 0; i < run->exe->launch_count; i++) {
    run->kernels[i].launches = run->exe->launches[i].count;
    run->kernels[i].seconds = run->exe->launches[i].seconds;
    if (run->kernels[i].launches) count_trips(&run->exe->launches[i], run->kernels, i);
  }
}

hlo_status hlo_cl_profile(void *code, hlo_kernel_profile *kernels, hlo_error *error) {
  return run_locked(list_kernel_times, &(execution){.exe = code, .kernels = kernels}, error);
}

hlo_status hlo_cl_seconds(void *code, double *seconds, hlo_error *error) {
  execution run = {.exe = code};
  hlo_status status = run_locked(sum_kernel_times, &run, error);
  *seconds = status == HLO_OK ? run.seconds : 0;
  return status;
}
