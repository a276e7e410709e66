#include "builder/custom_call.h"

#include "builder/state.h"

static hlo_op *refuse(hlo_builder *b, const char *fault) {
  return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "custom-call: %s", fault);
}

hlo_op *hlo_builder_custom_call(hlo_builder *b, const hlo_custom_target *target, int operand_count,
                                hlo_op *const *operands, int result_count,
                                const hlo_shape *const *results) {
  if (!hlo_builder_accepts(b, "custom-call", operand_count, operands)) return NULL;
  if (hlo_target_fault(target)) return refuse(b, hlo_target_fault(target));
  if (operand_count > HLO_MAX_CUSTOM_ARRAYS - result_count)
    return refuse(b, "there are too many operands and results");
  int count = operand_count + result_count;
  const hlo_shape **shapes =
      (const hlo_shape **)hlo_builder_allocate(b, (size_t)count, sizeof(hlo_shape *));
  if (!shapes) return NULL;
  for (int i = 0; i < count; i++) {
    shapes[i] = i < operand_count ? operands[i]->shape : results[i - operand_count];
    if (shapes[i]->type == HLO_TUPLE) return refuse(b, "an operand or a result is a tuple");
  }
  const hlo_custom *custom = hlo_custom_copy(
      &(hlo_custom){*target, false, operand_count, result_count, shapes}, &b->module->arena);
  if (!custom) return hlo_builder_reject(b, HLO_OUT_OF_MEMORY, "out of memory");
  return hlo_builder_add(b, &(hlo_op){.opcode = HLO_OP_CUSTOM_CALL,
                                      .shape = hlo_builder_tuple_shape(
                                          b, result_count, custom->shapes + operand_count),
                                      .operand_count = operand_count,
                                      .operands = operands,
                                      .custom = custom});
}

hlo_op *hlo_custom_call(hlo_builder *b, const hlo_custom_target *target, int operand_count,
                        hlo_op *const *operands, int result_count, const hlo_array_spec *results) {
  if (result_count < 0 || (result_count && !results)) return refuse(b, "no list of results");
  const hlo_shape **shapes =
      (const hlo_shape **)hlo_builder_allocate(b, (size_t)result_count, sizeof(hlo_shape *));
  if (!shapes) return NULL;
  for (int i = 0; i < result_count; i++)
    shapes[i] = hlo_builder_result(b, HLO_OP_CUSTOM_CALL, results[i].type, results[i].rank,
                                   results[i].dims);
  hlo_op *call = hlo_builder_custom_call(b, target, operand_count, operands, result_count, shapes);
  return result_count == 1 ? hlo_get_tuple_element(call, 0) : call;
}
