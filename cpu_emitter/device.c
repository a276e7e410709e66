#include "cpu_emitter/device.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "cpu_emitter/jit.h"
#include "cpu_emitter/routines.h"
#include "cpu_emitter/runtime/float_mode.h"
#include "cpu_emitter/runtime/runtime.h"
#include "cpu_emitter/schedule.h"

typedef struct cpu_device {
  hlo_device device;
  hlo_cpu cpu;
  hlo_jit *jit;
  hlo_pool *pool;
  atomic_ullong programs_compiled;
} cpu_device;

// Scratch for callers that bring none. The list only grows, so walking it needs no lock.
typedef struct scratch_block {
  atomic_bool taken;
  void *memory;
  struct scratch_block *next;
  hlo_arena arena;
} scratch_block;

typedef struct cpu_code {
  hlo_entry *entry;
  hlo_pool *pool;
  const void **constants;
  int64_t scratch_bytes;
  _Atomic(scratch_block *) scratch;
  int tally_count;
  hlo_tally *tallies;  // by launch, when profiling
} cpu_code;

// Returns a taken block, or NULL without memory.
static scratch_block *take_scratch(cpu_code *code) {
  for (scratch_block *block = code->scratch; block; block = block->next)
    if (!atomic_exchange(&block->taken, true)) return block;
  hlo_arena arena = {0};
  scratch_block *added = hlo_arena_allocate(&arena, 1, sizeof *added);
  void *memory = hlo_array_allocate(code->scratch_bytes, 0, &arena);
  if (!added || !memory) {
    hlo_arena_free(&arena);
    return NULL;
  }
  *added = (scratch_block){true, memory, code->scratch, arena};
  while (!atomic_compare_exchange_weak(&code->scratch, &added->next, added)) continue;
  return added;
}

static void free_scratch(void *code) {
  for (scratch_block *block = ((cpu_code *)code)->scratch, *next = NULL; block; block = next) {
    next = block->next;
    hlo_arena_free(&block->arena);
  }
}

static hlo_status run(void *compiled, const void *const *arguments, void *const *results,
                      void *scratch, hlo_error *error) {
  cpu_code *code = compiled;
  scratch_block *block = NULL;
  if (!scratch && code->scratch_bytes) {
    block = take_scratch(code);
    if (!block)
      return hlo_fail(error, HLO_OUT_OF_MEMORY, "out of memory for %" PRId64 " bytes of scratch",
                      code->scratch_bytes);
    scratch = block->memory;
  }
  uint64_t host_mode = hlo_float_mode();
  bool switches = !hlo_float_mode_is_default(host_mode);
  if (switches) hlo_set_float_mode(HLO_DEFAULT_FLOAT_MODE);
  code->entry(arguments, results, code->constants, scratch, hlo_pool_run, code->pool,
              hlo_routine_table);
  if (switches) hlo_set_float_mode(host_mode);
  if (block) atomic_store_explicit(&block->taken, false, memory_order_release);
  return HLO_OK;
}

static hlo_status run_profiled(void *compiled, const void *const *arguments, void *const *results,
                               void *scratch, hlo_error *error) {
  cpu_code *code = compiled;
  for (int i = 0; i < code->tally_count; i++)
    code->tallies[i].launches = code->tallies[i].nanoseconds = 0;
  return run(code, arguments, results, scratch, error);
}

static hlo_status profile(void *compiled, hlo_kernel_profile *kernels, hlo_error *error) {
  (void)error;
  const cpu_code *code = compiled;
  for (int i = 0; i < code->tally_count; i++) {
    kernels[i].launches = code->tallies[i].launches;
    kernels[i].seconds = 1e-9 * (double)code->tallies[i].nanoseconds;
  }
  return HLO_OK;
}

static const void **copy_constants(hlo_job *job, const hlo_program *program, hlo_arena *owner) {
  const void **constants = HLO_NEW_IN(job, owner, const void *, program->constants.count);
  for (int i = 0; i < program->constants.count; i++) {
    const hlo_op *constant = program->constants.at[i];
    int64_t bytes = hlo_shape_bytes(constant->shape);
    void *copy = hlo_job_require(job, hlo_array_allocate(bytes, (unsigned)i, owner));
    constants[i] = memcpy(copy, constant->literal, (size_t)bytes);
  }
  return constants;
}

static hlo_unit *lower(hlo_job *job, const cpu_device *d, hlo_program *program) {
  hlo_plan_routines(job, program, d->cpu.threads);
  return hlo_program_lower(job, program, d->cpu.target, hlo_cpu_schedule, &d->cpu);
}

void *hlo_cpu_load(hlo_device *device, const hlo_program *program, const hlo_unit *unit,
                   hlo_arena *owner) {
  cpu_device *d = (cpu_device *)device;
  hlo_job *job = unit->job;
  const char *name = hlo_format(job, "program_%llu", atomic_fetch_add(&d->programs_compiled, 1));
  hlo_codegen *g = hlo_codegen_create(job, &d->cpu);
  hlo_codegen_unit(g, unit);
  cpu_code *code = HLO_NEW_IN(job, owner, cpu_code, 1);
  if (device->profile) {
    code->tally_count = program->launches.count;
    code->tallies = HLO_NEW_IN(job, owner, hlo_tally, code->tally_count);
  }
  if (hlo_codegen_entry(g, name, program, unit, code->tallies)) hlo_pool_start(d->pool);

  code->entry = (hlo_entry *)hlo_jit_load(d->jit, g, name, owner);  // NOLINT(*-int-to-ptr)
  code->pool = d->pool;
  code->constants = copy_constants(job, program, owner);
  code->scratch_bytes = program->scratch_bytes;
  hlo_job_hand_to(job, owner, free_scratch, code);
  if (code->scratch_bytes)
    ((scratch_block *)hlo_job_require(job, take_scratch(code)))->taken = false;
  return code;
}

static void *compile(hlo_job *job, hlo_device *device, hlo_program *program, hlo_arena *owner) {
  return hlo_cpu_load(device, program, lower(job, (cpu_device *)device, program), owner);
}

static void dump(hlo_job *job, hlo_device *device, hlo_program *program, hlo_dump_stage stage,
                 hlo_text *text) {
  const cpu_device *d = (cpu_device *)device;
  if (stage == HLO_DUMP_OPENCL)
    hlo_job_fail(job, HLO_INVALID_ARGUMENT, "only the opencl backend makes OpenCL C");
  const hlo_unit *unit = lower(job, d, program);
  if (stage == HLO_DUMP_KERNEL) {
    hlo_unit_print(unit, text);
    return;
  }
  hlo_codegen *g = hlo_codegen_create(job, &d->cpu);
  hlo_codegen_unit(g, unit);
  hlo_codegen_entry(g, "program", program, unit, NULL);
  hlo_jit_print(d->jit, g, stage == HLO_DUMP_ASM, text);
}

static void destroy_pool(void *pool) { hlo_pool_destroy(pool); }

hlo_device *hlo_cpu_open(hlo_job *job, const hlo_options *options, hlo_arena *owner) {
  cpu_device *d = HLO_NEW_IN(job, owner, cpu_device, 1);
  d->cpu = hlo_cpu_host(job, options->vector_bits, options->threads, owner);
  d->jit = hlo_jit_create(job, &d->cpu, owner);
  d->pool = hlo_job_require(job, hlo_pool_create(d->cpu.threads));
  hlo_job_hand_to(job, owner, destroy_pool, d->pool);
  const char *description =
      hlo_format(job, "%s, %d-bit vectors, %d thread%s", d->cpu.name, 8 * d->cpu.vector_bytes,
                 d->cpu.threads, d->cpu.threads == 1 ? "" : "s");
  d->device = (hlo_device){.description = hlo_job_keep_text(job, owner, description),
                           .fast_byte_tables = d->cpu.byte_permutes,
                           .has_routines = true,
                           .keeps_rows = true,
                           .compile = compile,
                           .dump = dump,
                           .run_on_host = options->profiling ? run_profiled : run,
                           .profile = options->profiling ? profile : NULL};
  return &d->device;
}
