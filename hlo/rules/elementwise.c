// Shape rules for the element-wise ops.
#include "hlo/rules/rules.h"

// The shape that the operands from `first` on have in common.
static const hlo_shape *common_shape(hlo_inference *in, const hlo_op *op, int first) {
  const hlo_shape *shape = operand(op, first);
  for (int i = first + 1; i < op->operand_count; i++) {
    const hlo_shape *other = operand(op, i);
    if (!hlo_shape_equal(shape, other))
      return hlo_reject(in, "%s and %s differ%s", HLO_SHAPE_TEXT(shape), HLO_SHAPE_TEXT(other),
                        shape->type != other->type ? " in element type" : "");
  }
  return shape;
}

const hlo_shape *hlo_infer_elementwise(hlo_inference *in, const hlo_op *op) {
  return common_shape(in, op, 0);
}

const hlo_shape *hlo_infer_predicate(hlo_inference *in, const hlo_op *op) {
  return hlo_with_type(in, common_shape(in, op, 0), HLO_PRED);
}

const hlo_shape *hlo_infer_convert(hlo_inference *in, const hlo_op *op) {
  return hlo_given_array(in, op) ? hlo_with_type(in, operand(op, 0), op->shape->type) : NULL;
}

const hlo_shape *hlo_infer_compare(hlo_inference *in, const hlo_op *op) {
  if (hlo_type_in(operand(op, 0)->type, HLO_COMPLEX) && hlo_op_number(op, HLO_COMPARE_TOTAL_ORDER))
    return hlo_reject(in, "%s has no total order", HLO_SHAPE_TEXT(operand(op, 0)));
  return hlo_infer_predicate(in, op);
}

const hlo_shape *hlo_infer_select(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *predicate = operand(op, 0), *shape = common_shape(in, op, 1);
  if (!shape || (predicate->type == HLO_PRED && hlo_shape_same_dims(predicate, shape)))
    return shape;
  return hlo_reject(in, "%s is not a predicate for %s", HLO_SHAPE_TEXT(predicate),
                    HLO_SHAPE_TEXT(shape));
}

const hlo_shape *hlo_infer_part(hlo_inference *in, const hlo_op *op) {
  return hlo_with_type(in, operand(op, 0), hlo_type_part(operand(op, 0)->type));
}

const hlo_shape *hlo_infer_complex(hlo_inference *in, const hlo_op *op) {
  hlo_type type = hlo_type_complex(operand(op, 0)->type);
  if (!type) return hlo_reject(in, "does not take %s", HLO_SHAPE_TEXT(operand(op, 0)));
  return hlo_with_type(in, common_shape(in, op, 0), type);
}

const hlo_shape *hlo_infer_reduce_precision(hlo_inference *in, const hlo_op *op) {
  bool valid = hlo_check_range(in, op, HLO_PRECISION_EXPONENT_BITS, 1, 1, INT32_MAX) &&
               hlo_check_range(in, op, HLO_PRECISION_MANTISSA_BITS, 1, 0, INT32_MAX);
  return valid ? operand(op, 0) : NULL;
}
