// A custom call, in the reference evaluator.
#include "hlo/custom.h"
#include "hlo/evaluate/step.h"

hlo_status hlo_evaluate_custom_call(hlo_step *s, hlo_error *error) {
  const hlo_custom *custom = s->op->custom;
  int count = hlo_custom_array_count(custom), operands = custom->operand_count;
  void **arrays = HLO_SCRATCH(s, void *, count);
  for (int i = 0; i < count; i++) {
    int64_t bytes = hlo_custom_array_bytes(custom, i);
    arrays[i] = !bytes          ? NULL
                : i < operands  ? (void *)s->operands[i]
                : i < count - 1 ? s->results[i - operands]
                                : hlo_step_scratch(s, bytes, 1);
  }
  return hlo_custom_run(custom, arrays, (hlo_helpers){0}, error);
}
