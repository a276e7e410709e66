// A program's custom calls, as a backend keeps them.
#ifndef HLO_FUSION_CALLS_H
#define HLO_FUSION_CALLS_H

#include "base/record.h"
#include "fusion/program.h"
#include "hlo/fingerprint.h"

typedef struct hlo_kept_call {
  const hlo_custom *custom;  // NULL if the launch is no custom call
  const int *places;         // for each of its arrays, which of the launch's that is; -1 if empty
} hlo_kept_call;

// NULL if the launch is no custom call.
static inline const hlo_custom *hlo_launch_custom(const hlo_launch *launch) {
  return launch->fusion->callees[0]->root->custom;
}

// One for each launch, or NULL if the program makes no custom call.
const hlo_kept_call *hlo_keep_calls(hlo_job *job, const hlo_program *program, hlo_arena *owner);
// The same in two halves. The bytes hold no address: they name calls by their numbers in the list.
hlo_bytes hlo_save_calls(hlo_job *job, const hlo_program *program, hlo_call_list *list);
const hlo_kept_call *hlo_load_calls(hlo_job *job, hlo_bytes saved, const hlo_call_list *list,
                                    hlo_arena *owner);
// Calls the function on the launch's arrays, which are in host memory.
hlo_status hlo_kept_call_run(const hlo_kept_call *call, void *const *launch_arrays,
                             hlo_helpers helpers, hlo_error *error);

#endif
