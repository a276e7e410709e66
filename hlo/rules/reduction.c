// Shape rules for the ops that combine or order elements.
#include "hlo/rules/rules.h"

// The operands are inputs, and then an initial value for each.
static bool check_reduced(hlo_inference *in, const hlo_op *op) {
  int count = op->operand_count / 2;
  if (op->operand_count % 2) return hlo_reject(in, "needs an initial value for each input");
  bool valid = hlo_check_same_dims(in, op, 0, count);
  for (int i = 0; valid && i < count; i++)
    valid = hlo_check_scalar(in, operand(op, count + i), operand(op, i)->type);
  return valid && hlo_check_combiner(in, op, count);
}

const hlo_shape *hlo_infer_reduce(hlo_inference *in, const hlo_op *op) {
  uint64_t reduced = 0;
  if (!check_reduced(in, op) ||
      !hlo_check_dimensions(in, op, HLO_REDUCE_DIMENSIONS, operand(op, 0)->rank, &reduced))
    return NULL;
  hlo_lengths result = {0};
  hlo_lengths_push_rest(&result, operand(op, 0), reduced);
  return hlo_results_of(in, op, op->operand_count / 2, &result);
}

const hlo_shape *hlo_infer_reduce_window(hlo_inference *in, const hlo_op *op) {
  if (!check_reduced(in, op)) return NULL;
  hlo_lengths result = hlo_lengths_of(operand(op, 0));
  if (!hlo_slide_window(in, op, &result)) return NULL;
  return hlo_results_of(in, op, op->operand_count / 2, &result);
}

// The source may be wider than x, and its type is the result's.
const hlo_shape *hlo_infer_select_and_scatter(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0), *source = operand(op, 1), *initial = operand(op, 2);
  const hlo_module *select = op->callees[HLO_SELECT_CALLEE];
  const hlo_module *scatter = op->callees[HLO_SCATTER_CALLEE];
  hlo_lengths places = hlo_lengths_of(x);
  if (!hlo_slide_window(in, op, &places) || !hlo_check_scalar(in, initial, source->type) ||
      !hlo_check_scalar_arguments(in, select, 1, op->operands, 2, 1) ||
      !hlo_check_gives_pred(in, select) ||
      !hlo_check_scalar_arguments(in, scatter, 1, op->operands + 1, 2, 1) ||
      !hlo_check_result(in, scatter, initial))
    return NULL;
  hlo_shape wanted = {.type = source->type, .rank = places.rank, .dims = places.at};
  if (hlo_shape_equal(source, &wanted)) return hlo_with_type(in, x, source->type);
  return hlo_reject(in, "the source is %s, not %s", HLO_SHAPE_TEXT(source),
                    HLO_SHAPE_TEXT(&wanted));
}

const hlo_shape *hlo_infer_map(hlo_inference *in, const hlo_op *op) {
  const hlo_module *function = op->callees[0];
  if (!hlo_check_same_dims(in, op, 0, op->operand_count) ||
      !hlo_check_count(in, op, HLO_MAP_DIMENSIONS, operand(op, 0)->rank) ||
      !hlo_check_scalar_arguments(in, function, op->operand_count, op->operands, 1, 1))
    return NULL;
  for (int d = 0; d < operand(op, 0)->rank; d++)
    if (op->attributes[HLO_MAP_DIMENSIONS].at[d] != d)
      return hlo_reject(in, "the dimensions are not in order");
  const hlo_shape *element = function->root->shape;
  if (element->rank || !hlo_type_in(element->type, HLO_ANY_TYPE))
    return hlo_reject(in, "'%s' gives %s, not a scalar", function->name, HLO_SHAPE_TEXT(element));
  return hlo_with_type(in, operand(op, 0), element->type);
}

const hlo_shape *hlo_infer_sort(hlo_inference *in, const hlo_op *op) {
  if (!hlo_check_same_dims(in, op, 0, op->operand_count)) return NULL;
  hlo_lengths result = hlo_lengths_of(operand(op, 0));
  bool valid =
      hlo_check_number(in, op, HLO_SORT_DIMENSION, "dimension", result.rank, operand(op, 0)) &&
      hlo_check_scalar_arguments(in, op->callees[0], op->operand_count, op->operands, 2, 1) &&
      hlo_check_gives_pred(in, op->callees[0]);
  return valid ? hlo_results_of(in, op, op->operand_count, &result) : NULL;
}

const hlo_shape *hlo_infer_topk(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0);
  if (!x->rank || x->dims[x->rank - 1] > INT32_MAX)
    return hlo_reject(in, "does not take %s", HLO_SHAPE_TEXT(x));
  if (!hlo_check_number(in, op, HLO_TOPK_K, "k", x->dims[x->rank - 1] + 1, x)) return NULL;
  hlo_lengths result = hlo_lengths_of(x);
  result.at[x->rank - 1] = hlo_op_number(op, HLO_TOPK_K);
  const hlo_shape *values = hlo_array_of(in, x->type, &result);
  const hlo_shape *indices = hlo_with_type(in, values, HLO_S32);
  return indices ? hlo_tuple_of(in, 2, (const hlo_shape *[]){values, indices}) : NULL;
}
