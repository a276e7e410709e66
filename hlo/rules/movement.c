// Shape rules for the ops that move elements by position.
#include "hlo/rules/rules.h"

const hlo_shape *hlo_infer_transpose(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0);
  if (!hlo_check_permutation(in, op, HLO_TRANSPOSE_PERMUTATION, x->rank)) return NULL;
  hlo_lengths result = {.rank = x->rank};
  for (int d = 0; d < x->rank; d++)
    result.at[d] = x->dims[op->attributes[HLO_TRANSPOSE_PERMUTATION].at[d]];
  return hlo_array_of(in, x->type, &result);
}

const hlo_shape *hlo_infer_reverse(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0);
  return hlo_check_dimensions(in, op, HLO_REVERSE_DIMENSIONS, x->rank, &(uint64_t){0}) ? x : NULL;
}

const hlo_shape *hlo_infer_slice(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0);
  if (!hlo_check_count(in, op, HLO_SLICE_STARTS, x->rank) ||
      !hlo_check_count(in, op, HLO_SLICE_LIMITS, x->rank) ||
      !hlo_check_range(in, op, HLO_SLICE_STRIDES, x->rank, 1, INT64_MAX))
    return NULL;
  hlo_lengths result = {.rank = x->rank};
  for (int d = 0; d < x->rank; d++) {
    int64_t start = op->attributes[HLO_SLICE_STARTS].at[d];
    int64_t limit = op->attributes[HLO_SLICE_LIMITS].at[d];
    if (start < 0 || start > limit || limit > x->dims[d])
      return hlo_reject(in, "[%" PRId64 ":%" PRId64 "] is not within dimension %d of %s", start,
                        limit, d, HLO_SHAPE_TEXT(x));
    if (start < limit)
      result.at[d] = (limit - start - 1) / op->attributes[HLO_SLICE_STRIDES].at[d] + 1;
  }
  return hlo_array_of(in, x->type, &result);
}

const hlo_shape *hlo_infer_pad(hlo_inference *in, const hlo_op *op) {
  const hlo_shape *x = operand(op, 0);
  if (!hlo_check_scalar(in, operand(op, 1), x->type) ||
      !hlo_check_count(in, op, HLO_PAD_LOW, x->rank) ||
      !hlo_check_count(in, op, HLO_PAD_HIGH, x->rank) ||
      !hlo_check_range(in, op, HLO_PAD_INTERIOR, x->rank, 0, INT64_MAX))
    return NULL;
  const hlo_ints *lists = op->attributes;
  hlo_lengths result = {.rank = x->rank};
  for (int d = 0; d < x->rank; d++)
    if (!hlo_padded_length(x->dims[d], lists[HLO_PAD_LOW].at[d], lists[HLO_PAD_HIGH].at[d],
                           lists[HLO_PAD_INTERIOR].at[d], &result.at[d]))
      return hlo_reject(in, "the padding of dimension %d is too large", d);
  return hlo_array_of(in, x->type, &result);
}

const hlo_shape *hlo_infer_concatenate(hlo_inference *in, const hlo_op *op) {
  if (!op->operand_count) return hlo_reject(in, "needs an input");
  const hlo_shape *first = operand(op, 0);
  if (!hlo_check_number(in, op, HLO_CONCATENATE_DIMENSION, "dimension", first->rank, first))
    return NULL;
  int64_t along = hlo_op_number(op, HLO_CONCATENATE_DIMENSION);
  hlo_lengths result = hlo_lengths_of(first);
  for (int i = 1; i < op->operand_count; i++) {
    const hlo_shape *x = operand(op, i);
    if (!hlo_check_same_type(in, first, x)) return NULL;
    bool fits = x->rank == first->rank;
    for (int d = 0; fits && d < x->rank; d++) fits = d == along || x->dims[d] == first->dims[d];
    if (!fits)
      return hlo_reject(in, "%s and %s differ beyond dimension %" PRId64, HLO_SHAPE_TEXT(first),
                        HLO_SHAPE_TEXT(x), along);
    if (__builtin_add_overflow(result.at[along], x->dims[along], &result.at[along]))
      return hlo_reject(in, "the result is too large");
  }
  return hlo_array_of(in, first->type, &result);
}

// The operands from `first` on are scalars of one integer type, one for each dimension.
static bool check_starts(hlo_inference *in, const hlo_op *op, int first) {
  if (op->operand_count < first) return hlo_reject(in, "needs an input");
  if (op->operand_count - first != operand(op, 0)->rank)
    return hlo_reject(in, "%s cannot have %d starts", HLO_SHAPE_TEXT(operand(op, 0)),
                      op->operand_count - first);
  for (int i = first; i < op->operand_count; i++) {
    if (!hlo_type_in(operand(op, i)->type, HLO_INTEGERS))
      return hlo_reject(in, "%s is not an index", HLO_SHAPE_TEXT(operand(op, i)));
    if (!hlo_check_scalar(in, operand(op, i), operand(op, first)->type)) return false;
  }
  return true;
}

const hlo_shape *hlo_infer_dynamic_slice(hlo_inference *in, const hlo_op *op) {
  if (!check_starts(in, op, 1) || !hlo_check_slice_sizes(in, op, HLO_DYNAMIC_SLICE_SIZES))
    return NULL;
  hlo_lengths result = {.rank = operand(op, 0)->rank};
  for (int d = 0; d < result.rank; d++)
    result.at[d] = op->attributes[HLO_DYNAMIC_SLICE_SIZES].at[d];
  return hlo_array_of(in, operand(op, 0)->type, &result);
}

const hlo_shape *hlo_infer_dynamic_update_slice(hlo_inference *in, const hlo_op *op) {
  if (!check_starts(in, op, 2)) return NULL;
  const hlo_shape *x = operand(op, 0), *update = operand(op, 1);
  bool fits = update->type == x->type && update->rank == x->rank;
  for (int d = 0; fits && d < x->rank; d++) fits = update->dims[d] <= x->dims[d];
  return fits ? x
              : hlo_reject(in, "%s does not fit in %s", HLO_SHAPE_TEXT(update), HLO_SHAPE_TEXT(x));
}

const hlo_shape *hlo_infer_bitcast_convert(hlo_inference *in, const hlo_op *op) {
  if (!hlo_given_array(in, op)) return NULL;
  const hlo_shape *x = operand(op, 0);
  hlo_type type = op->shape->type;
  int from = hlo_type_size(x->type), to = hlo_type_size(type);
  // A pred has one bit, not the eight that it is stored in.
  if ((x->type == HLO_PRED) != (type == HLO_PRED) ||
      hlo_type_in(x->type, HLO_COMPLEX) != hlo_type_in(type, HLO_COMPLEX) ||
      (to > from && (!x->rank || x->dims[x->rank - 1] != to / from)))
    return hlo_reject(in, "%s cannot be read as %s", HLO_SHAPE_TEXT(x), hlo_type_name(type));
  hlo_lengths result = hlo_lengths_of(x);
  if (to < from) hlo_lengths_push(&result, from / to);
  if (to > from) result.rank--;
  return hlo_array_of(in, type, &result);
}
