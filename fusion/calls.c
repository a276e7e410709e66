#include "fusion/calls.h"

#include "fusion/rewrite.h"

// The op has the arrays that are not empty, in order. Its fusion has each operand only once.
static hlo_kept_call keep_call(hlo_job *job, const hlo_op *fusion, hlo_arena *owner) {
  const hlo_op *op = fusion->callees[0]->root;
  const hlo_custom *custom = op->custom;
  int *places = HLO_NEW_IN(job, owner, int, hlo_custom_array_count(custom));
  for (int i = 0, operand = 0, result = 0; i < hlo_custom_array_count(custom); i++) {
    if (!hlo_custom_array_bytes(custom, i))
      places[i] = -1;
    else if (i < custom->operand_count)
      places[i] = (int)hlo_op_number(hlo_array_of(op->operands[operand++]), HLO_PARAMETER_NUMBER);
    else
      places[i] = fusion->operand_count + result++;
  }
  return (hlo_kept_call){hlo_job_require(job, hlo_custom_copy(custom, owner)), places};
}

const hlo_kept_call *hlo_keep_calls(hlo_job *job, const hlo_program *program, hlo_arena *owner) {
  hlo_kept_call *calls = NULL;
  for (int i = 0; i < program->launches.count; i++) {
    if (!hlo_launch_custom(&program->launches.at[i])) continue;
    if (!calls) calls = HLO_NEW_IN(job, owner, hlo_kept_call, program->launches.count);
    calls[i] = keep_call(job, program->launches.at[i].fusion, owner);
  }
  return calls;
}

hlo_status hlo_kept_call_run(const hlo_kept_call *call, void *const *launch_arrays,
                             hlo_helpers helpers, hlo_error *error) {
  int count = hlo_custom_array_count(call->custom);
  void *arrays[count];
  for (int i = 0; i < count; i++)
    arrays[i] = call->places[i] < 0 ? NULL : launch_arrays[call->places[i]];
  return hlo_custom_run(call->custom, arrays, helpers, error);
}
