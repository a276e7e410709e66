// Shape rules for gather and scatter, which mirror each other.
#include "hlo/rules/rules.h"

// The dimensions of gather's result, or of scatter's updates.
typedef struct {
  hlo_lengths lengths;
  uint64_t window;  // the set of those that run along a window; the others run along the indices
} windows;

static bool check_ascending(hlo_inference *in, const hlo_op *op, int attribute, int rank,
                            uint64_t *taken) {
  hlo_ints list = op->attributes[attribute];
  for (int i = 1; i < list.count; i++)
    if (list.at[i] < list.at[i - 1])
      return hlo_reject(in, "%s is not sorted",
                        hlo_signatures[op->opcode].attributes[attribute].name);
  return hlo_check_dimensions(in, op, attribute, rank, taken);
}

// Checks what the two ops share, and lays out windows of `sizes` in the first operand.
static bool lay_out(hlo_inference *in, const hlo_op *op, const hlo_shape *indices,
                    const int64_t *sizes, windows *out) {
  const hlo_shape *x = operand(op, 0);
  if (!hlo_type_in(indices->type, HLO_INTEGERS))
    return hlo_reject(in, "%s are not indices", HLO_SHAPE_TEXT(indices));
  if (!hlo_check_number(in, op, HLO_INDEXING_VECTOR_DIM, "index_vector_dim", indices->rank + 1,
                        indices))
    return false;
  int64_t vector = hlo_op_number(op, HLO_INDEXING_VECTOR_DIM);
  int64_t components = vector < indices->rank ? indices->dims[vector] : 1;
  if (components != op->attributes[HLO_INDEXING_INDEX_MAP].count)
    return hlo_reject(in, "an index has %" PRId64 " components, but %d are mapped", components,
                      op->attributes[HLO_INDEXING_INDEX_MAP].count);

  uint64_t dropped = 0, of_indices = UINT64_C(1) << vector;
  hlo_lengths along_indices = {0}, along_window = {0};
  hlo_lengths_push_rest(&along_indices, indices, of_indices);
  if (!check_ascending(in, op, HLO_INDEXING_OPERAND_BATCHING_DIMS, x->rank, &dropped) ||
      !hlo_check_dimensions(in, op, HLO_INDEXING_INDEX_MAP, x->rank, &(uint64_t){dropped}) ||
      !check_ascending(in, op, HLO_INDEXING_COLLAPSED_DIMS, x->rank, &dropped) ||
      !hlo_check_dimensions(in, op, HLO_INDEXING_INDICES_BATCHING_DIMS, indices->rank,
                            &of_indices) ||
      !hlo_check_paired(in, op, x, HLO_INDEXING_OPERAND_BATCHING_DIMS, indices,
                        HLO_INDEXING_INDICES_BATCHING_DIMS))
    return false;
  hlo_lengths_push_rest(&along_window, &(hlo_shape){.rank = x->rank, .dims = sizes}, dropped);

  int rank = along_indices.rank + along_window.rank;
  if (rank > HLO_MAX_RANK) return hlo_reject(in, "rank %d is above %d", rank, HLO_MAX_RANK);
  if (!hlo_check_count(in, op, HLO_INDEXING_WINDOW_DIMS, along_window.rank) ||
      !check_ascending(in, op, HLO_INDEXING_WINDOW_DIMS, rank, &out->window))
    return false;
  for (int d = 0, i = 0, w = 0; d < rank; d++)
    hlo_lengths_push(&out->lengths,
                     out->window >> d & 1 ? along_window.at[w++] : along_indices.at[i++]);
  return true;
}

// The slices are from `least` to 1 long in these dimensions, which the result lacks.
static bool check_thin(hlo_inference *in, const hlo_op *op, int attribute, int64_t least) {
  hlo_ints dimensions = op->attributes[attribute];
  for (int i = 0; i < dimensions.count; i++) {
    int64_t size = op->attributes[HLO_GATHER_SLICE_SIZES].at[dimensions.at[i]];
    if (size < least || size > 1)
      return hlo_reject(in, "the slice size of dimension %" PRId64 " is %" PRId64 ", not 1",
                        dimensions.at[i], size);
  }
  return true;
}

const hlo_shape *hlo_infer_gather(hlo_inference *in, const hlo_op *op) {
  windows slices = {0};
  if (!hlo_check_slice_sizes(in, op, HLO_GATHER_SLICE_SIZES) ||
      !lay_out(in, op, operand(op, 1), op->attributes[HLO_GATHER_SLICE_SIZES].at, &slices))
    return NULL;
  const hlo_shape *result = hlo_array_of(in, operand(op, 0)->type, &slices.lengths);
  // An empty slice has no element to give, so only an empty result may collapse one.
  bool valid = result && check_thin(in, op, HLO_INDEXING_OPERAND_BATCHING_DIMS, 0) &&
               check_thin(in, op, HLO_INDEXING_COLLAPSED_DIMS, result->element_count > 0);
  return valid ? result : NULL;
}

// The operands are inputs, indices, and as many updates as inputs.
const hlo_shape *hlo_infer_scatter(hlo_inference *in, const hlo_op *op) {
  int count = op->operand_count / 2;
  if (op->operand_count % 2 == 0)
    return hlo_reject(in, "needs indices, and updates for each input");
  windows largest = {0};
  if (!hlo_check_same_dims(in, op, 0, count) || !hlo_check_same_dims(in, op, count + 1, count) ||
      !lay_out(in, op, operand(op, count), operand(op, 0)->dims, &largest) ||
      !hlo_check_combiner(in, op, count))
    return NULL;
  for (int i = 0; i < count; i++)
    if (!hlo_check_same_type(in, operand(op, i), operand(op, count + 1 + i))) return NULL;

  const hlo_shape *updates = operand(op, count + 1);
  bool fits = updates->rank == largest.lengths.rank;
  for (int d = 0; fits && d < updates->rank; d++)
    fits = largest.window >> d & 1 ? updates->dims[d] <= largest.lengths.at[d]
                                   : updates->dims[d] == largest.lengths.at[d];
  if (!fits)
    return hlo_reject(in, "%s are not updates of %s at %s", HLO_SHAPE_TEXT(updates),
                      HLO_SHAPE_TEXT(operand(op, 0)), HLO_SHAPE_TEXT(operand(op, count)));
  hlo_lengths result = hlo_lengths_of(operand(op, 0));
  return hlo_results_of(in, op, count, &result);
}
