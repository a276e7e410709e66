// Gather and scatter. An element of a gather's result, or of a scatter's updates, stands for an
// element of the operand: a start from the indices, plus an offset within the window.
#include "hlo/evaluate/step.h"

static hlo_ints list(const hlo_step *s, int attribute) { return s->op->attributes[attribute]; }

// Splits an index into its place in the indices, and its offset along the operand's dimensions.
static void split(const hlo_step *s, int rank, const hlo_index *index, hlo_index *batch,
                  hlo_index *offset) {
  hlo_ints batching = list(s, HLO_INDEXING_OPERAND_BATCHING_DIMS);
  int of_operand = 0, of_indices = 0;
  for (int d = 0; d < rank; d++) {
    if (hlo_ints_contain(list(s, HLO_INDEXING_WINDOW_DIMS), d)) {
      while (hlo_ints_contain(list(s, HLO_INDEXING_COLLAPSED_DIMS), of_operand) ||
             hlo_ints_contain(batching, of_operand))
        of_operand++;
      offset->at[of_operand++] = index->at[d];
    } else {
      of_indices += of_indices == hlo_op_number(s->op, HLO_INDEXING_VECTOR_DIM);
      batch->at[of_indices++] = index->at[d];
    }
  }
  for (int i = 0; i < batching.count; i++)
    offset->at[batching.at[i]] = batch->at[list(s, HLO_INDEXING_INDICES_BATCHING_DIMS).at[i]];
}

// The operand's position for one in `windows`, or -1. A gather's starts are clamped.
static int64_t indexed_position(const hlo_step *s, int indices, const hlo_shape *windows,
                                int64_t position) {
  const hlo_shape *operand = s->op->operands[0]->shape, *starts = s->op->operands[indices]->shape;
  hlo_index index = hlo_index_at(windows, position), batch = {0}, target = {0};
  split(s, windows->rank, &index, &batch, &target);
  hlo_ints map = list(s, HLO_INDEXING_INDEX_MAP);
  int64_t vector = hlo_op_number(s->op, HLO_INDEXING_VECTOR_DIM);
  for (int i = 0; i < map.count; i++) {
    if (vector < starts->rank) batch.at[vector] = i;
    int64_t start = hlo_start_at(s, indices, hlo_index_position(starts, &batch));
    if (s->op->opcode == HLO_OP_GATHER) {
      int64_t size = list(s, HLO_GATHER_SLICE_SIZES).at[map.at[i]];
      int64_t last = operand->dims[map.at[i]] - (size ? size : 1);
      start = start < 0 ? 0 : start > last ? last : start;
    }
    target.at[map.at[i]] += start;
  }
  return hlo_index_position(operand, &target);
}

void hlo_evaluate_gather(hlo_step *s) {
  for (int64_t i = 0; i < s->op->shape->element_count; i++) {
    int64_t from = indexed_position(s, 1, s->op->shape, i);
    if (from < 0)  // a collapsed dimension is empty
      hlo_put_wide(hlo_result_at(s, 0, i), 0);
    else
      hlo_put(hlo_result_at(s, 0, i), hlo_operand_at(s, 0, from));
  }
}

void hlo_evaluate_scatter(hlo_step *s) {
  int count = s->op->operand_count / 2;
  for (int k = 0; k < count; k++)
    for (int64_t i = 0; i < hlo_step_shape(s, k)->element_count; i++)
      hlo_put(hlo_result_at(s, k, i), hlo_operand_at(s, k, i));

  hlo_scalar_call combiner = hlo_scalar_call_of(s, 0);
  const hlo_shape *updates = s->op->operands[count + 1]->shape;
  for (int64_t i = 0; i < updates->element_count; i++) {
    int64_t target = indexed_position(s, count, updates, i);
    if (target < 0) continue;
    for (int k = 0; k < count; k++) {
      hlo_put(combiner.arguments[k], hlo_result_at(s, k, target));
      hlo_put(combiner.arguments[count + k], hlo_operand_at(s, count + 1 + k, i));
    }
    hlo_scalar_call_run(&combiner);
    for (int k = 0; k < count; k++) hlo_put(hlo_result_at(s, k, target), combiner.results[k]);
  }
}
