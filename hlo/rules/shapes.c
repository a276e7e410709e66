// Making the shapes, and the errors, that rules return.
#include "hlo/rules/rules.h"

const hlo_shape *hlo_reject(hlo_inference *in, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  in->status = hlo_fail_with_list(in->error, HLO_INVALID_ARGUMENT, format, arguments);
  va_end(arguments);
  return NULL;
}

void hlo_lengths_push(hlo_lengths *lengths, int64_t length) {
  if (lengths->rank < HLO_MAX_RANK) lengths->at[lengths->rank] = length;
  lengths->rank++;
}

void hlo_lengths_push_rest(hlo_lengths *lengths, const hlo_shape *shape, uint64_t skipped) {
  for (int d = 0; d < shape->rank; d++)
    if (!(skipped >> d & 1)) hlo_lengths_push(lengths, shape->dims[d]);
}

hlo_lengths hlo_lengths_of(const hlo_shape *shape) {
  hlo_lengths lengths = {0};
  hlo_lengths_push_rest(&lengths, shape, 0);
  return lengths;
}

const hlo_shape *hlo_array_of(hlo_inference *in, hlo_type type, const hlo_lengths *lengths) {
  const hlo_shape *shape = NULL;
  in->status = hlo_shape_array(in->arena, type, lengths->rank, lengths->at, &shape, in->error);
  return shape;
}

const hlo_shape *hlo_with_type(hlo_inference *in, const hlo_shape *shape, hlo_type type) {
  if (shape && shape->type != type)
    in->status = hlo_shape_array(in->arena, type, shape->rank, shape->dims, &shape, in->error);
  return shape;
}

const hlo_shape **hlo_shape_list(hlo_inference *in, int count) {
  const hlo_shape **list = hlo_arena_allocate(in->arena, (size_t)count, sizeof(hlo_shape *));
  if (!list) in->status = hlo_fail(in->error, HLO_OUT_OF_MEMORY, "out of memory");
  return list;
}

const hlo_shape *hlo_tuple_of(hlo_inference *in, int count, const hlo_shape *const *elements) {
  const hlo_shape *tuple = NULL;
  if (elements) in->status = hlo_shape_tuple(in->arena, count, elements, &tuple, in->error);
  return tuple;
}

const hlo_shape *hlo_results_of(hlo_inference *in, const hlo_op *op, int count,
                                const hlo_lengths *lengths) {
  if (count == 1) return hlo_array_of(in, operand(op, 0)->type, lengths);
  const hlo_shape **results = hlo_shape_list(in, count);
  for (int i = 0; results && i < count; i++) {
    results[i] = hlo_array_of(in, operand(op, i)->type, lengths);
    if (!results[i]) return NULL;
  }
  return hlo_tuple_of(in, count, results);
}

const hlo_shape *hlo_given_array(hlo_inference *in, const hlo_op *op) {
  if (!op->shape) return hlo_reject(in, "the result's shape is missing");
  if (hlo_type_in(op->shape->type, HLO_ANY_TYPE)) return op->shape;
  return hlo_reject(in, "cannot give %s", HLO_SHAPE_TEXT(op->shape));
}
