// Shape rules for sources, broadcasts, reshapes, tuples and lookups.
#include <limits.h>

#include "hlo/rules/rules.h"

// The shape that an op states for itself, if it only moves its operand's elements.
static const hlo_shape *given_layout(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = hlo_given_array(in, op);
  return to && hlo_check_same_type(in, from, to) ? to : NULL;
}

const hlo_shape *hlo_infer_parameter(hlo_inference *in, const hlo_op *op) {
  if (!op->shape) return hlo_given_array(in, op);
  return hlo_check_number(in, op, HLO_PARAMETER_NUMBER, "number", INT_MAX, op->shape) ? op->shape
                                                                                      : NULL;
}

const hlo_shape *hlo_infer_constant(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *shape = hlo_given_array(in, op);
  if (!shape || op->literal || !shape->element_count) return shape;
  return hlo_reject(in, "%s has no data", HLO_SHAPE_TEXT(shape));
}

const hlo_shape *hlo_infer_iota(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *shape = hlo_given_array(in, op);
  if (!shape) return NULL;
  return hlo_check_number(in, op, HLO_IOTA_DIMENSION, "dimension", shape->rank, shape) ? shape
                                                                                       : NULL;
}

// The op states its whole result: the next state, and the random array.
const hlo_shape *hlo_infer_rng_bit_generator(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *state = operand(op, 0), *result = op->shape;
  int64_t bits = state->rank == 1 && hlo_type_size(state->type) >= 4 && state->dims[0] <= 6
                     ? 8 * hlo_shape_bytes(state)
                     : 0;
  if (bits != 128 && (bits != 192 || hlo_op_number(op, HLO_RNG_ALGORITHM) == HLO_RNG_THREE_FRY))
    return hlo_reject(in, "%s is not a state of this algorithm", HLO_SHAPE_TEXT(state));
  if (!result || result->tuple_count != 2 || !hlo_shape_equal(result->tuple[0], state) ||
      !hlo_type_in(result->tuple[1]->type, HLO_NUMBERS))
    return hlo_reject(in, "cannot give %s", HLO_SHAPE_TEXT(result));
  return result;
}

const hlo_shape *hlo_infer_broadcast(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = given_layout(in, op);
  if (!to) return NULL;
  if (op->attributes[HLO_BROADCAST_DIMENSIONS].count != from->rank)
    return hlo_reject(in, "%s needs one place in %s for each dimension", HLO_SHAPE_TEXT(from),
                      HLO_SHAPE_TEXT(to));
  bool taken[HLO_MAX_RANK] = {0};
  for (int i = 0; i < from->rank; i++) {
    int64_t place = op->attributes[HLO_BROADCAST_DIMENSIONS].at[i];
    if (place < 0 || place >= to->rank || taken[place] ||
        (from->dims[i] != 1 && from->dims[i] != to->dims[place]))
      return hlo_reject(in, "dimension %d of %s cannot become dimension %" PRId64 " of %s", i,
                        HLO_SHAPE_TEXT(from), place, HLO_SHAPE_TEXT(to));
    taken[place] = true;
  }
  return to;
}

const hlo_shape *hlo_infer_reshape(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *from = operand(op, 0), *to = given_layout(in, op);
  if (!to || from->element_count == to->element_count) return to;
  return hlo_reject(in, "%s and %s differ in element count", HLO_SHAPE_TEXT(from),
                    HLO_SHAPE_TEXT(to));
}

const hlo_shape *hlo_infer_tuple(hlo_inference *in, const hlo_op *op) {
  const hlo_shape **elements = hlo_shape_list(in, op->operand_count);
  for (int i = 0; elements && i < op->operand_count; i++) elements[i] = operand(op, i);
  return hlo_tuple_of(in, op->operand_count, elements);
}

const hlo_shape *hlo_infer_tuple_element(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *tuple = operand(op, 0);
  if (tuple->type != HLO_TUPLE) return hlo_reject(in, "%s is not a tuple", HLO_SHAPE_TEXT(tuple));
  if (!hlo_check_number(in, op, HLO_TUPLE_INDEX, "index", tuple->tuple_count, tuple)) return NULL;
  return tuple->tuple[hlo_op_number(op, HLO_TUPLE_INDEX)];
}

const hlo_shape *hlo_infer_lookup(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0), *table = operand(op, 1);
  int size = hlo_type_size(x->type);
  if (size > 2 || table->rank != 1 || table->element_count != 1 << 8 * size)
    return hlo_reject(in, "%s is not a table for %s", HLO_SHAPE_TEXT(table), HLO_SHAPE_TEXT(x));
  return hlo_with_type(in, x, table->type);
}
