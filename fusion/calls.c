#include "fusion/calls.h"

#include <string.h>

#include "fusion/rewrite.h"

// What is saved: the number of launches, and for each that is a call, its own number, the call's
// number and its places.
typedef HLO_LIST(int) numbers;

// The op has the arrays that are not empty, in order. Its fusion has each operand only once.
static void save_places(hlo_job *job, const hlo_op *fusion, numbers *saved) {
  const hlo_op *op = fusion->callees[0]->root;
  const hlo_custom *custom = op->custom;
  for (int i = 0, operand = 0, result = 0; i < hlo_custom_array_count(custom); i++) {
    int place = 0;
    if (!hlo_custom_array_bytes(custom, i))
      place = -1;
    else if (i < custom->operand_count)
      place = (int)hlo_op_number(hlo_array_of(op->operands[operand++]), HLO_PARAMETER_NUMBER);
    else
      place = fusion->operand_count + result++;
    HLO_PUSH(job, *saved, place);
  }
}

hlo_bytes hlo_save_calls(hlo_job *job, const hlo_program *program, hlo_call_list *list) {
  numbers saved = {0};
  HLO_PUSH(job, saved, program->launches.count);
  for (int i = 0; i < program->launches.count; i++) {
    const hlo_custom *custom = hlo_launch_custom(&program->launches.at[i]);
    if (!custom) continue;
    HLO_PUSH(job, saved, i);
    HLO_PUSH(job, saved, hlo_call_number(job, list, custom));
    save_places(job, program->launches.at[i].fusion, &saved);
  }
  return (hlo_bytes){saved.at, (size_t)saved.count * sizeof *saved.at};
}

const hlo_kept_call *hlo_load_calls(hlo_job *job, hlo_bytes saved, const hlo_call_list *list,
                                    hlo_arena *owner) {
  int count = (int)(saved.size / sizeof(int));
  if (!list->customs.at || count == 1) return NULL;  // it had no call, or none was needed
  const int *at = memcpy(HLO_NEW_IN(job, owner, int, count), saved.at, saved.size);
  const int *end = at + count;
  int launch_count = *at++;
  hlo_kept_call *calls = HLO_NEW_IN(job, owner, hlo_kept_call, launch_count);
  while (at < end) {
    const hlo_custom *custom = list->customs.at[at[1]];
    calls[at[0]] = (hlo_kept_call){hlo_job_require(job, hlo_custom_copy(custom, owner)), at + 2};
    at += 2 + hlo_custom_array_count(custom);
  }
  return calls;
}

const hlo_kept_call *hlo_keep_calls(hlo_job *job, const hlo_program *program, hlo_arena *owner) {
  hlo_call_list list = {0};
  return hlo_load_calls(job, hlo_save_calls(job, program, &list), &list, owner);
}

hlo_status hlo_kept_call_run(const hlo_kept_call *call, void *const *launch_arrays,
                             hlo_helpers helpers, hlo_error *error) {
  int count = hlo_custom_array_count(call->custom);
  void *arrays[count];
  for (int i = 0; i < count; i++)
    arrays[i] = call->places[i] < 0 ? NULL : launch_arrays[call->places[i]];
  return hlo_custom_run(call->custom, arrays, helpers, error);
}
