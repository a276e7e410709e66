// Builder functions for the ops that compute nothing: sources, shapes, tuples and calls.
#include <string.h>

#include "builder/state.h"

#define ONE_NUMBER(number)                          \
  .attribute_count = 1, .attributes = &(hlo_ints) { \
    1, &(int64_t) { number }                        \
  }

// The shape that an op states for its result, or NULL with an error that names the op.
static const hlo_shape *result_shape(hlo_builder *b, hlo_opcode opcode, hlo_type type, int rank,
                                     const int64_t *dims) {
  const char *name = hlo_op_table[opcode].name;
  if (!hlo_builder_accepts(b, name, 0, NULL)) return NULL;
  const hlo_shape *shape = hlo_builder_shape(b, type, rank, dims);
  if (!shape) hlo_builder_blame(b, name);
  return shape;
}

hlo_op *hlo_parameter(hlo_builder *b, int number, hlo_type type, int rank, const int64_t *dims,
                      const char *name) {
  hlo_op op = {.opcode = HLO_OP_PARAMETER, ONE_NUMBER(number)};
  op.shape = result_shape(b, op.opcode, type, rank, dims);
  op.label = hlo_builder_text(b, name);
  return hlo_builder_add(b, &op);
}

static const void *copy_literal(hlo_builder *b, const hlo_shape *shape, const void *data) {
  size_t bytes = (size_t)hlo_shape_bytes(shape);
  unsigned char *literal = hlo_builder_allocate(b, bytes, 1);
  if (!literal || !bytes) return literal;
  memcpy(literal, data, bytes);
  for (size_t i = 0; shape->type == HLO_PRED && i < bytes; i++) literal[i] = literal[i] != 0;
  return literal;
}

hlo_op *hlo_constant(hlo_builder *b, hlo_type type, int rank, const int64_t *dims,
                     const void *data) {
  hlo_op op = {.opcode = HLO_OP_CONSTANT};
  op.shape = result_shape(b, op.opcode, type, rank, dims);
  if (op.shape && (data || !op.shape->element_count)) op.literal = copy_literal(b, op.shape, data);
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_scalar(hlo_builder *b, hlo_type type, double value) {
  uint64_t element = 0;
  hlo_element_set(type, &element, 0, value);
  return hlo_constant(b, type, 0, NULL, &element);
}

hlo_op *hlo_scalar_like(const hlo_op *like, double value) {
  return hlo_scalar(hlo_op_builder(like), hlo_op_type(like), value);
}

hlo_op *hlo_iota(hlo_builder *b, hlo_type type, int rank, const int64_t *dims, int dimension) {
  hlo_op op = {.opcode = HLO_OP_IOTA, ONE_NUMBER(dimension)};
  op.shape = result_shape(b, op.opcode, type, rank, dims);
  return hlo_builder_add(b, &op);
}

// Adds an op that gives x's elements under other dimensions.
static hlo_op *rearrange(hlo_op op, hlo_op *x, int rank, const int64_t *dims) {
  if (!x) return NULL;
  op.operand_count = 1;
  op.operands = &x;
  if (x->shape->type != HLO_TUPLE)  // which the shape rule refuses, with a better message
    op.shape = result_shape(x->builder, op.opcode, x->shape->type, rank, dims);
  return hlo_builder_add(x->builder, &op);
}

hlo_op *hlo_reshape(hlo_op *x, int rank, const int64_t *dims) {
  return rearrange((hlo_op){.opcode = HLO_OP_RESHAPE}, x, rank, dims);
}

hlo_op *hlo_broadcast_in_dim(hlo_op *x, int rank, const int64_t *dims, int count,
                             const int64_t *dimensions) {
  if (count && !dimensions)
    return hlo_builder_fail(hlo_op_builder(x), HLO_INVALID_ARGUMENT,
                            "broadcast: the broadcast dimensions are NULL");
  hlo_ints places = {count, dimensions};
  return rearrange(
      (hlo_op){.opcode = HLO_OP_BROADCAST, .attribute_count = 1, .attributes = &places}, x, rank,
      dims);
}

hlo_op *hlo_broadcast(hlo_op *x, int count, const int64_t *sizes) {
  int rank = hlo_op_rank(x);
  if (count < 0 || count > HLO_MAX_RANK - rank || (count && !sizes))
    return hlo_builder_reject(hlo_op_builder(x), HLO_INVALID_ARGUMENT,
                              "broadcast: cannot add %d dimensions%s to %s", count,
                              sizes ? "" : ", given as NULL,", HLO_SHAPE_TEXT(hlo_op_shape(x)));
  int64_t dims[HLO_MAX_RANK] = {0}, places[HLO_MAX_RANK] = {0};
  for (int i = 0; i < count; i++) dims[i] = sizes[i];
  for (int i = 0; i < rank; i++) {
    places[i] = count + i;
    dims[count + i] = x->shape->dims[i];
  }
  return hlo_broadcast_in_dim(x, count + rank, dims, rank, places);
}

// Whatever is out of range is skipped here, for the broadcast to report.
hlo_op *hlo_align(hlo_op *x, int rank, int count, const int64_t *dimensions) {
  int64_t dims[HLO_MAX_RANK];
  for (int i = 0; i < HLO_MAX_RANK; i++) dims[i] = 1;
  for (int i = 0; dimensions && i < count && i < hlo_op_rank(x); i++)
    if (dimensions[i] >= 0 && dimensions[i] < HLO_MAX_RANK) dims[dimensions[i]] = x->shape->dims[i];
  return hlo_broadcast_in_dim(x, rank, dims, count, dimensions);
}

hlo_op *hlo_tuple(hlo_builder *b, int count, hlo_op *const *elements) {
  hlo_op op = {.opcode = HLO_OP_TUPLE, .operand_count = count, .operands = elements};
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_get_tuple_element(hlo_op *tuple, int index) {
  hlo_op op = {.opcode = HLO_OP_GET_TUPLE_ELEMENT,
               .operand_count = 1,
               .operands = &tuple,
               ONE_NUMBER(index)};
  return hlo_builder_add(hlo_op_builder(tuple), &op);
}

hlo_op *hlo_call(hlo_builder *b, const hlo_module *callee, int count, hlo_op *const *operands) {
  hlo_op op = {
      .opcode = HLO_OP_CALL, .operand_count = count, .operands = operands, .callee = callee};
  return hlo_builder_add(b, &op);
}
