// Lowers a program's launches to kernels, each distinct one once.
#include "fusion/program.h"

hlo_unit *hlo_program_lower(hlo_job *job, hlo_program *program, hlo_target target,
                            hlo_scheduler *scheduler, const void *context) {
  hlo_unit *unit = HLO_NEW(job, hlo_unit, 1);
  *unit = (hlo_unit){.job = job, .target = target, .fast_math = program->fast_math};
  hlo_map first_launch = {0};  // by the kernel's text
  for (int i = 0; i < program->launches.count; i++) {
    hlo_launch *launch = &program->launches.at[i];
    if (launch->is_routine) continue;
    hlo_schedule schedule = scheduler(hlo_stages_from_fusion(unit, launch->fusion), context);
    hlo_function *kernel = hlo_lower(&schedule);
    hlo_text text = {.job = job};
    hlo_function_print(kernel, &text);
    void **first = hlo_map_slot(job, &first_launch, text.chars, text.length);
    if (!*first) {
      *first = launch;
      launch->kernel = unit->kernels.count;
      kernel->name = hlo_format(job, "kernel_%d", launch->kernel);
      HLO_PUSH(job, unit->kernels, kernel);
    }
    launch->kernel = ((const hlo_launch *)*first)->kernel;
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
