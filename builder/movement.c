// Builder functions for the ops that move elements.
#include "builder/state.h"

hlo_op *hlo_transpose(hlo_op *x, int count, const int64_t *permutation) {
  hlo_op op = {.opcode = HLO_OP_TRANSPOSE, HLO_OPERANDS(x), HLO_ATTRIBUTES({count, permutation})};
  return hlo_builder_apply(&op);
}

hlo_op *hlo_reverse(hlo_op *x, int count, const int64_t *dimensions) {
  hlo_op op = {.opcode = HLO_OP_REVERSE, HLO_OPERANDS(x), HLO_ATTRIBUTES({count, dimensions})};
  return hlo_builder_apply(&op);
}

hlo_op *hlo_slice(hlo_op *x, int count, const int64_t *starts, const int64_t *limits,
                  const int64_t *strides) {
  hlo_op op = {.opcode = HLO_OP_SLICE,
               HLO_OPERANDS(x),
               HLO_ATTRIBUTES({count, starts}, {count, limits}, hlo_ints_or(count, strides, 1))};
  return hlo_builder_apply(&op);
}

hlo_op *hlo_pad(hlo_op *x, hlo_op *value, int count, const int64_t *low, const int64_t *high,
                const int64_t *interior) {
  hlo_op op = {.opcode = HLO_OP_PAD,
               HLO_OPERANDS(x, value),
               HLO_ATTRIBUTES(hlo_ints_or(count, low, 0), hlo_ints_or(count, high, 0),
                              hlo_ints_or(count, interior, 0))};
  return hlo_builder_apply(&op);
}

hlo_op *hlo_dynamic_slice(hlo_op *x, int count, hlo_op *const *starts, const int64_t *sizes) {
  hlo_op op = {.opcode = HLO_OP_DYNAMIC_SLICE, HLO_OPERANDS(x), HLO_ATTRIBUTES({count, sizes})};
  hlo_builder_append(hlo_op_builder(x), &op, count, starts);
  return hlo_builder_apply(&op);
}

hlo_op *hlo_dynamic_update_slice(hlo_op *x, hlo_op *update, int count, hlo_op *const *starts) {
  hlo_op op = {.opcode = HLO_OP_DYNAMIC_UPDATE_SLICE, HLO_OPERANDS(x, update)};
  hlo_builder_append(hlo_op_builder(x), &op, count, starts);
  return hlo_builder_apply(&op);
}

hlo_op *hlo_concatenate(hlo_builder *b, int count, hlo_op *const *operands, int dimension) {
  hlo_op op = {.opcode = HLO_OP_CONCATENATE,
               .operand_count = count,
               .operands = operands,
               HLO_ATTRIBUTES(HLO_ONE(dimension))};
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_bitcast_convert(hlo_op *x, hlo_type type) {
  hlo_op op = {.opcode = HLO_OP_BITCAST_CONVERT, HLO_OPERANDS(x)};
  op.shape = hlo_builder_result(hlo_op_builder(x), op.opcode, type, 0, NULL);  // for its type
  return hlo_builder_apply(&op);
}

// Adds a gather or a scatter, whose attributes differ only in the last.
static hlo_op *add_indexed(hlo_builder *b, hlo_op op, const hlo_indexing *indexing, hlo_ints last) {
  if (!indexing)
    return hlo_builder_reject(b, HLO_INVALID_ARGUMENT, "%s: the indexing is NULL",
                              hlo_op_table[op.opcode].name);
  hlo_ints attributes[] = {indexing->window_dims,
                           indexing->collapsed_dims,
                           indexing->index_map,
                           indexing->operand_batching_dims,
                           indexing->indices_batching_dims,
                           HLO_ONE(indexing->index_vector_dim),
                           HLO_ONE(indexing->indices_are_sorted),
                           last};
  op.attribute_count = HLO_COUNT(attributes);
  op.attributes = attributes;
  return hlo_builder_add(b, &op);
}

hlo_op *hlo_gather(hlo_op *x, hlo_op *indices, const hlo_indexing *indexing, int count,
                   const int64_t *slice_sizes) {
  hlo_op op = {.opcode = HLO_OP_GATHER, HLO_OPERANDS(x, indices)};
  return add_indexed(hlo_op_builder(x ? x : indices), op, indexing, (hlo_ints){count, slice_sizes});
}

hlo_op *hlo_scatter(hlo_builder *b, int count, hlo_op *const *inputs, hlo_op *indices,
                    hlo_op *const *updates, const hlo_module *combiner,
                    const hlo_indexing *indexing, bool unique_indices) {
  hlo_op op = {.opcode = HLO_OP_SCATTER, HLO_CALLEES(combiner)};
  hlo_builder_append_promoted(b, &op, count, inputs, combiner);
  hlo_builder_append(b, &op, 1, &indices);
  hlo_builder_append_promoted(b, &op, count, updates, combiner);
  return add_indexed(b, op, indexing, (hlo_ints)HLO_ONE(unique_indices));
}
