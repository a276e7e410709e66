// The reference backend: the evaluator, on the module as the user built it.
#include "client_lib/client.h"
#include "hlo/evaluate.h"

static hlo_status run(void *code, const void *const *arguments, void *const *results, void *scratch,
                      hlo_error *error) {
  (void)scratch;
  return hlo_evaluate(code, arguments, results, error);
}

hlo_device *hlo_reference_open(hlo_job *job, hlo_arena *owner) {
  hlo_device device = {.description = "reference evaluator", .run_on_host = run};
  return hlo_job_require(job, hlo_arena_copy(owner, &device, 1, sizeof device));
}
