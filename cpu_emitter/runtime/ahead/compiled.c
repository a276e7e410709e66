// Checks and runs a program that was compiled ahead of time.
#include "cpu_emitter/runtime/ahead/compiled.h"

#include <stdatomic.h>

#include "base/error.h"
#include "cpu_emitter/runtime/float_mode.h"
#include "cpu_emitter/runtime/routines.h"

static const char *const feature_names[] = {
#define HLO_FEATURE(name, ...) name,
#include "cpu_emitter/runtime/features.def"
#undef HLO_FEATURE
};

// A bit for each row of features.def that this CPU has.
static uint64_t detect_features(void) {
  uint64_t features = 0;
#ifdef __x86_64__
  int row = 0;
  __builtin_cpu_init();
#define HLO_FEATURE(name, ...) features |= (uint64_t)(__builtin_cpu_supports(name) != 0) << row++;
#include "cpu_emitter/runtime/features.def"
#undef HLO_FEATURE
#endif
  return features;
}

static uint64_t missing_features(uint64_t needed) {
  static _Atomic uint64_t known;  // none, until some are needed
  if (needed & ~known) known = detect_features();
  return needed & ~known;
}

static void run_alone(hlo_pool *pool, hlo_kernel *kernel, void *const *buffers, int64_t task_count,
                      int64_t tasks_per_claim, void *workspace) {
  (void)pool, (void)tasks_per_claim;
  kernel(buffers, 0, task_count, workspace);
}

static hlo_status check_pointers(const char *role, int64_t count, const int64_t *bytes,
                                 const void *const *pointers, hlo_error *error) {
  for (int i = 0; i < count; i++)
    if (!pointers || (!pointers[i] && bytes[i]))
      return hlo_fail(error, HLO_INVALID_ARGUMENT, "%s %d is NULL", role, i);
  return HLO_OK;
}

static hlo_status check(const hlo_compiled *program, const void *const *arguments,
                        void *const *results, const void *scratch, hlo_error *error) {
  if (!program) return hlo_fail(error, HLO_INVALID_ARGUMENT, "the program is NULL");
  if (program->format != HLO_COMPILED_FORMAT)
    return hlo_fail(error, HLO_UNSUPPORTED, "the program was compiled for another runtime version");
  uint64_t missing = missing_features(program->features);
  if (missing)
    return hlo_fail(error, HLO_UNSUPPORTED, "the program needs %s, which this CPU lacks",
                    feature_names[__builtin_ctzll(missing)]);
  if (program->scratch_bytes && (!scratch || (uintptr_t)scratch % 8))
    return hlo_fail(error, HLO_INVALID_ARGUMENT, "the scratch is %s",
                    scratch ? "not aligned to 8 bytes" : "NULL");
  hlo_status status = check_pointers("argument", program->argument_count, program->argument_bytes,
                                     arguments, error);
  if (status != HLO_OK) return status;
  return check_pointers("result", program->result_count, program->result_bytes,
                        (const void *const *)results, error);
}

hlo_status hlo_compiled_run(const hlo_compiled *program, hlo_threads *threads,
                            const void *const *arguments, void *const *results, void *scratch,
                            hlo_error *error) {
  hlo_status status = check(program, arguments, results, scratch, error);
  if (status != HLO_OK) return status;
  hlo_threads team = threads ? *threads : (hlo_threads){.run = run_alone};
  uint64_t host_mode = hlo_enter_default_float_mode();
  ((hlo_entry *)program->entry)(arguments, results, program->constants, scratch, team.run,
                                team.pool, hlo_routine_table);
  hlo_leave_default_float_mode(host_mode);
  return HLO_OK;
}
