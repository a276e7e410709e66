// Lowers a program's launches to kernels, each distinct one once.
#include "fusion/calls.h"
#include "hlo/fingerprint.h"

// Returns the kernel's place in the unit, which has it only once. `places` is by a kernel's text.
static int *add_kernel(hlo_unit *unit, hlo_map *places, hlo_function *kernel) {
  hlo_job *job = unit->job;
  hlo_text text = {.job = job};
  hlo_function_print(kernel, &text);
  void **place = hlo_map_slot(job, places, text.chars, text.length);
  if (!*place) {
    *place = HLO_COPY(job, int, &unit->kernels.count, 1);
    kernel->name = hlo_format(job, "kernel_%d", unit->kernels.count);
    HLO_PUSH(job, unit->kernels, kernel);
  }
  return *place;
}

hlo_unit *hlo_program_lower(hlo_job *job, hlo_program *program, hlo_target target,
                            hlo_scheduler *scheduler, const void *context) {
  hlo_unit *unit = HLO_NEW(job, hlo_unit, 1);
  *unit = (hlo_unit){.job = job, .target = target, .fast_math = program->fast_math};
  // Equal fusions, as in the layers of a model, are lowered once. Others may still lower alike.
  hlo_map by_fusion = {0}, by_text = {0};
  for (int i = 0; i < program->launches.count; i++) {
    hlo_launch *launch = &program->launches.at[i];
    launch->is_routine |= hlo_launch_custom(launch) != NULL;
    if (launch->is_routine) continue;
    hlo_digest fingerprint = hlo_fingerprint(job, launch->fusion->callees[0]);
    void **place = hlo_map_slot(job, &by_fusion, &fingerprint, sizeof fingerprint);
    if (!*place) {
      hlo_schedule schedule = scheduler(hlo_stages_from_fusion(unit, launch->fusion), context);
      *place = add_kernel(unit, &by_text, hlo_lower(&schedule));
    }
    launch->kernel = *(const int *)*place;
  }
  return unit;
}

void hlo_unit_print(const hlo_unit *unit, hlo_text *text) {
  for (int i = 0; i < unit->shared.count + unit->kernels.count; i++) {
    const hlo_function *f =
        i < unit->shared.count ? unit->shared.at[i] : unit->kernels.at[i - unit->shared.count];
    hlo_print(text, "%s%s", i ? "\n" : "", f->name);
    hlo_function_print(f, text);
  }
}
